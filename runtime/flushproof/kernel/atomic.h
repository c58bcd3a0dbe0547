/* xchg, cmpxchg, atomic_t, atomic64_t and atomic_long_t, ordered as in R25. */
#ifndef FP_KERNEL_ATOMIC_H
#define FP_KERNEL_ATOMIC_H

#include <flushproof/kernel/barrier.h>

/* Converts as an assignment to *pointer would, and then to a word. */
#define FP_WORD(pointer, value) ((unsigned long)(FP_UNQUALIFIED(*(pointer)))(value))

#define FP_UPDATE(pointer, operation, value, order)                                       \
	((FP_UNQUALIFIED(*(pointer)))fp_builtin_update(pointer, sizeof(*(pointer)),       \
						       FP_ATOMIC_ORDER(order), operation, \
						       FP_WORD(pointer, value)))

#define FP_CMPXCHG(pointer, old, new, order)                                                \
	((FP_UNQUALIFIED(*(pointer)))fp_builtin_compare_exchange(                           \
		pointer, sizeof(*(pointer)), FP_ATOMIC_ORDER(order), FP_WORD(pointer, old), \
		FP_WORD(pointer, new)))

#define FP_TRY_CMPXCHG(pointer, old, new, order)                                     \
	({                                                                           \
		__auto_type fp_old = (old);                                          \
		__auto_type fp_expected = *fp_old;                                   \
		__auto_type fp_found = FP_CMPXCHG(pointer, fp_expected, new, order); \
		if (fp_found != fp_expected)                                         \
			*fp_old = fp_found;                                          \
		fp_found == fp_expected;                                             \
	})

#define xchg(pointer, value) FP_UPDATE(pointer, FP_OP_XCHG, value, FP_FULL)
#define xchg_relaxed(pointer, value) FP_UPDATE(pointer, FP_OP_XCHG, value, FP_RELAXED)
#define xchg_acquire(pointer, value) FP_UPDATE(pointer, FP_OP_XCHG, value, FP_ACQUIRE)
#define xchg_release(pointer, value) FP_UPDATE(pointer, FP_OP_XCHG, value, FP_RELEASE)
#define cmpxchg(pointer, old, new) FP_CMPXCHG(pointer, old, new, FP_FULL)
#define cmpxchg_relaxed(pointer, old, new) FP_CMPXCHG(pointer, old, new, FP_RELAXED)
#define cmpxchg_acquire(pointer, old, new) FP_CMPXCHG(pointer, old, new, FP_ACQUIRE)
#define cmpxchg_release(pointer, old, new) FP_CMPXCHG(pointer, old, new, FP_RELEASE)
#define try_cmpxchg(pointer, old, new) FP_TRY_CMPXCHG(pointer, old, new, FP_FULL)
#define try_cmpxchg_relaxed(pointer, old, new) FP_TRY_CMPXCHG(pointer, old, new, FP_RELAXED)
#define try_cmpxchg_acquire(pointer, old, new) FP_TRY_CMPXCHG(pointer, old, new, FP_ACQUIRE)
#define try_cmpxchg_release(pointer, old, new) FP_TRY_CMPXCHG(pointer, old, new, FP_RELEASE)
#define cmpxchg64 cmpxchg
#define cmpxchg64_relaxed cmpxchg_relaxed
#define cmpxchg64_acquire cmpxchg_acquire
#define cmpxchg64_release cmpxchg_release
#define try_cmpxchg64 try_cmpxchg
#define try_cmpxchg64_relaxed try_cmpxchg_relaxed
#define try_cmpxchg64_acquire try_cmpxchg_acquire
#define try_cmpxchg64_release try_cmpxchg_release

/*
 * Below, `a` is the prefix, `T` the counter's type and `form` a suffix such as _relaxed. A name in
 * parentheses is safe from the macros of <stdatomic.h>, which then win at the call.
 */
/* clang-format off */
#define FP_ATOMIC_FETCH(a, T, form, order, name, operation, operand)				\
	static inline T (a##_fetch_##name##form)(T i, a##_t *v)					\
	{ return FP_UPDATE(&v->counter, operation, operand, order); }

#define FP_ATOMIC_VOID(a, T, name, operation, operand)						\
	static inline void a##_##name(T i, a##_t *v)						\
	{ (void)FP_UPDATE(&v->counter, operation, operand, FP_NO_RETURN); }

#define FP_ATOMIC_FORM(a, T, form, order)							\
	FP_ATOMIC_FETCH(a, T, form, order, add, FP_OP_ADD, i)					\
	FP_ATOMIC_FETCH(a, T, form, order, sub, FP_OP_SUB, i)					\
	FP_ATOMIC_FETCH(a, T, form, order, and, FP_OP_AND, i)					\
	FP_ATOMIC_FETCH(a, T, form, order, andnot, FP_OP_AND, ~i)				\
	FP_ATOMIC_FETCH(a, T, form, order, or, FP_OP_OR, i)					\
	FP_ATOMIC_FETCH(a, T, form, order, xor, FP_OP_XOR, i)					\
	static inline T a##_fetch_inc##form(a##_t *v) { return (a##_fetch_add##form)(1, v); }	\
	static inline T a##_fetch_dec##form(a##_t *v) { return (a##_fetch_sub##form)(1, v); }	\
	static inline T a##_add_return##form(T i, a##_t *v)					\
	{ return (a##_fetch_add##form)(i, v) + i; }						\
	static inline T a##_sub_return##form(T i, a##_t *v)					\
	{ return (a##_fetch_sub##form)(i, v) - i; }						\
	static inline T a##_inc_return##form(a##_t *v) { return a##_add_return##form(1, v); }	\
	static inline T a##_dec_return##form(a##_t *v) { return a##_sub_return##form(1, v); }	\
	static inline bool a##_add_negative##form(T i, a##_t *v)				\
	{ return a##_add_return##form(i, v) < 0; }						\
	static inline T a##_xchg##form(a##_t *v, T value)					\
	{ return xchg##form(&v->counter, value); }						\
	static inline T a##_cmpxchg##form(a##_t *v, T old, T value)				\
	{ return cmpxchg##form(&v->counter, old, value); }					\
	static inline bool a##_try_cmpxchg##form(a##_t *v, T *old, T value)			\
	{ return try_cmpxchg##form(&v->counter, old, value); }

/* Adds `delta` unless `refused`, a condition on `old`. It orders nothing if it refuses. */
#define FP_ATOMIC_UNLESS(a, v, delta, refused)							\
	({											\
		__auto_type old = a##_read(v);							\
		while (!(refused) && !a##_try_cmpxchg(v, &old, old + (delta)))			\
			;									\
		old;										\
	})

#define FP_ATOMIC_TYPE(a, T)									\
	typedef struct { T counter; } a##_t;							\
	FP_ATOMIC_FORM(a, T, , FP_FULL)								\
	FP_ATOMIC_FORM(a, T, _relaxed, FP_RELAXED)						\
	FP_ATOMIC_FORM(a, T, _acquire, FP_ACQUIRE)						\
	FP_ATOMIC_FORM(a, T, _release, FP_RELEASE)						\
	static inline T a##_read(const a##_t *v) { return READ_ONCE(v->counter); }		\
	static inline T a##_read_acquire(const a##_t *v) { return smp_load_acquire(&v->counter); } \
	static inline void a##_set(a##_t *v, T i) { WRITE_ONCE(v->counter, i); }		\
	static inline void a##_set_release(a##_t *v, T i) { smp_store_release(&v->counter, i); } \
	FP_ATOMIC_VOID(a, T, add, FP_OP_ADD, i)						\
	FP_ATOMIC_VOID(a, T, sub, FP_OP_SUB, i)						\
	FP_ATOMIC_VOID(a, T, and, FP_OP_AND, i)						\
	FP_ATOMIC_VOID(a, T, andnot, FP_OP_AND, ~i)						\
	FP_ATOMIC_VOID(a, T, or, FP_OP_OR, i)						\
	FP_ATOMIC_VOID(a, T, xor, FP_OP_XOR, i)						\
	static inline void a##_inc(a##_t *v) { a##_add(1, v); }					\
	static inline void a##_dec(a##_t *v) { a##_sub(1, v); }					\
	static inline bool a##_inc_and_test(a##_t *v) { return a##_inc_return(v) == 0; }	\
	static inline bool a##_dec_and_test(a##_t *v) { return a##_dec_return(v) == 0; }	\
	static inline bool a##_sub_and_test(T i, a##_t *v) { return a##_sub_return(i, v) == 0; } \
	static inline T a##_fetch_add_unless(a##_t *v, T i, T unless)				\
	{ return FP_ATOMIC_UNLESS(a, v, i, old == unless); }					\
	static inline bool a##_add_unless(a##_t *v, T i, T unless)				\
	{ return a##_fetch_add_unless(v, i, unless) != unless; }				\
	static inline bool a##_inc_not_zero(a##_t *v) { return a##_add_unless(v, 1, 0); }	\
	static inline bool a##_inc_unless_negative(a##_t *v)					\
	{ return FP_ATOMIC_UNLESS(a, v, 1, old < 0) >= 0; }					\
	static inline bool a##_dec_unless_positive(a##_t *v)					\
	{ return FP_ATOMIC_UNLESS(a, v, -1, old > 0) <= 0; }					\
	static inline T a##_dec_if_positive(a##_t *v)						\
	{ return FP_ATOMIC_UNLESS(a, v, -1, old - 1 < 0) - 1; }

FP_ATOMIC_TYPE(atomic, int)
FP_ATOMIC_TYPE(atomic64, s64)
FP_ATOMIC_TYPE(atomic_long, long)

#define ATOMIC_INIT(i) { (i) }
/* clang-format on */
#define ATOMIC64_INIT(i) ATOMIC_INIT(i)
#define ATOMIC_LONG_INIT(i) ATOMIC_INIT(i)

#define atomic_cond_read_relaxed(v, condition) smp_cond_load_relaxed(&(v)->counter, condition)
#define atomic_cond_read_acquire(v, condition) smp_cond_load_acquire(&(v)->counter, condition)
#define atomic64_cond_read_relaxed atomic_cond_read_relaxed
#define atomic64_cond_read_acquire atomic_cond_read_acquire
#define atomic_long_cond_read_relaxed atomic_cond_read_relaxed
#define atomic_long_cond_read_acquire atomic_cond_read_acquire

#endif
