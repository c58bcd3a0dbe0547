/* Spinlocks, ordered as in R25. */
#ifndef FP_KERNEL_SPINLOCK_H
#define FP_KERNEL_SPINLOCK_H

#include <flushproof/kernel/atomic.h>
#include <flushproof/kernel/irq.h>

typedef struct raw_spinlock {
	int locked;
} raw_spinlock_t, spinlock_t;

#define FP_LOCK_ORDER FP_ATOMIC_ORDER(FP_ACQUIRE)

/* A trylock that fails may be one plain load. Only on x86 is a cmpxchg that fails any more. */
#ifdef __x86_64__
#define fp_looks_free(lock) (!spin_is_locked(lock))
#else
#define fp_looks_free(lock) true
#endif

#define __SPIN_LOCK_UNLOCKED(name) {0}
#define DEFINE_SPINLOCK(name) spinlock_t name = __SPIN_LOCK_UNLOCKED(name)
#define spin_lock_init(lock) ((void)((lock)->locked = 0))
#define spin_is_locked(lock) (READ_ONCE((lock)->locked) != 0)

#define fp_take_lock(lock) fp_builtin_lock(&(lock)->locked, sizeof(int), FP_LOCK_ORDER)
#define fp_drop_lock(lock) fp_builtin_store(&(lock)->locked, sizeof(int), FP_UNLOCK, 0)

static inline void spin_lock(spinlock_t *lock)
{
	preempt_disable();
	fp_take_lock(lock);
}

static inline int spin_trylock(spinlock_t *lock)
{
	preempt_disable();
	if (fp_looks_free(lock) && FP_CMPXCHG(&lock->locked, 0, 1, FP_LOCK_ORDER) == 0)
		return 1;
	preempt_enable();
	return 0;
}

static inline void spin_unlock(spinlock_t *lock)
{
	fp_drop_lock(lock);
	preempt_enable();
}

static inline void spin_lock_bh(spinlock_t *lock)
{
	local_bh_disable();
	fp_take_lock(lock);
}

static inline void spin_unlock_bh(spinlock_t *lock)
{
	fp_drop_lock(lock);
	local_bh_enable();
}

#define spin_lock_irq(lock) (local_irq_disable(), spin_lock(lock))
#define spin_unlock_irq(lock) (spin_unlock(lock), local_irq_enable())
#define spin_lock_irqsave(lock, flags) (local_irq_save(flags), spin_lock(lock))
#define spin_unlock_irqrestore(lock, flags) (spin_unlock(lock), local_irq_restore(flags))
#define spin_trylock_irqsave(lock, flags) \
	(local_irq_save(flags), spin_trylock(lock) || (local_irq_restore(flags), 0))
#define spin_trylock_irq(lock) (local_irq_disable(), spin_trylock(lock) || (local_irq_enable(), 0))
#define spin_lock_nested(lock, subclass) spin_lock(lock)
#define assert_spin_locked(lock) fp_assert(spin_is_locked(lock))
#define lockdep_assert_held(lock) ((void)0)

#define __RAW_SPIN_LOCK_UNLOCKED __SPIN_LOCK_UNLOCKED
#define DEFINE_RAW_SPINLOCK DEFINE_SPINLOCK
#define raw_spin_lock_init spin_lock_init
#define raw_spin_is_locked spin_is_locked
#define raw_spin_lock spin_lock
#define raw_spin_trylock spin_trylock
#define raw_spin_unlock spin_unlock
#define raw_spin_lock_irq spin_lock_irq
#define raw_spin_unlock_irq spin_unlock_irq
#define raw_spin_lock_irqsave spin_lock_irqsave
#define raw_spin_unlock_irqrestore spin_unlock_irqrestore
#define raw_spin_lock_nested spin_lock_nested
#define raw_spin_trylock_irq spin_trylock_irq
#define raw_spin_trylock_irqsave spin_trylock_irqsave

#endif
