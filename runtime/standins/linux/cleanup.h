/* Stand-in: guard() and scoped_guard(), for spinlocks, IRQs, preemption and RCU. */
#ifndef FP_STANDIN_CLEANUP_H
#define FP_STANDIN_CLEANUP_H

#include <flushproof.h>

struct fp_guard {
	spinlock_t *lock;
	unsigned long flags;
};

/* clang-format off */
#define FP_GUARD(name, enter, leave, ...)							\
	static inline struct fp_guard fp_enter_##name(__VA_ARGS__)				\
	{ struct fp_guard g = {NULL, 0}; enter; return g; }					\
	static inline void fp_leave_##name(struct fp_guard *g) { leave; }
#define FP_LOCK_GUARD(name, enter, leave)							\
	FP_GUARD(name, g.lock = lock; enter, leave, spinlock_t *lock)				\
	FP_GUARD(raw_##name, g.lock = lock; enter, leave, spinlock_t *lock)

FP_GUARD(preempt, preempt_disable(), preempt_enable(), void)
FP_GUARD(preempt_notrace, preempt_disable(), preempt_enable(), void)
FP_GUARD(rcu, rcu_read_lock(), rcu_read_unlock(), void)
FP_GUARD(irq, local_irq_disable(), local_irq_enable(), void)
FP_GUARD(irqsave, local_irq_save(g.flags), local_irq_restore(g->flags), void)
FP_LOCK_GUARD(spinlock, spin_lock(lock), spin_unlock(g->lock))
FP_LOCK_GUARD(spinlock_irq, spin_lock_irq(lock), spin_unlock_irq(g->lock))
FP_LOCK_GUARD(spinlock_irqsave, spin_lock_irqsave(lock, g.flags),
	      spin_unlock_irqrestore(g->lock, g->flags))

#define FP_PASTE(a, b) a##b
#define FP_NUMBERED(name, number) FP_PASTE(name, number)
#define guard(name)										\
	struct fp_guard FP_NUMBERED(fp_guard_, __COUNTER__)					\
		__attribute__((cleanup(fp_leave_##name))) = fp_enter_##name
#define scoped_guard(name, ...)									\
	for (guard(name)(__VA_ARGS__), *fp_once = (void *)1; fp_once; fp_once = NULL)
/* clang-format on */

#endif
