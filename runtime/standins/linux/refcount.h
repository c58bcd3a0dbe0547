/* Stand-in: a reference count, with Linux's ordering. It does not saturate. */
#ifndef FP_STANDIN_REFCOUNT_H
#define FP_STANDIN_REFCOUNT_H

#include <linux/kernel.h>

typedef struct refcount_struct {
	atomic_t refs;
} refcount_t;

#define refcount_read(count) ((unsigned int)atomic_read(&(count)->refs))
#define refcount_set(count, value) atomic_set(&(count)->refs, value)
#define refcount_inc(count) atomic_inc(&(count)->refs)
#define refcount_dec(count) ((void)atomic_fetch_dec_release(&(count)->refs))

static inline bool refcount_inc_not_zero(refcount_t *count)
{
	int old = atomic_read(&count->refs);

	while (old && !atomic_try_cmpxchg_relaxed(&count->refs, &old, old + 1))
		;
	return old;
}

static inline bool refcount_dec_and_test(refcount_t *count)
{
	if (atomic_dec_return_release(&count->refs))
		return false;
	smp_acquire__after_ctrl_dep();
	return true;
}

#endif
