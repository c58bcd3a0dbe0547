/* Stand-in: a task that would sleep spins instead, with preemption on. */
#ifndef FP_STANDIN_MUTEX_H
#define FP_STANDIN_MUTEX_H

#include <linux/kernel.h>

struct mutex {
	unsigned int held;
};

#define DEFINE_MUTEX(name) struct mutex name
#define mutex_init(mutex) ((void)((mutex)->held = 0))
#define mutex_lock(mutex) \
	(might_sleep(), fp_builtin_lock(&(mutex)->held, 4, FP_ATOMIC_ORDER(FP_ACQUIRE)))
#define mutex_unlock(mutex) smp_store_release(&(mutex)->held, 0)

#endif
