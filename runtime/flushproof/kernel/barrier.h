/* Barriers, as R25 orders them on each architecture. */
#ifndef FP_KERNEL_BARRIER_H
#define FP_KERNEL_BARRIER_H

#include <flushproof/kernel/compiler.h>

#ifdef __aarch64__
#define mb() fp_flush_wait()
#else
#define mb() fp_builtin_fence(FP_FENCE_DEVICE_FULL)
#endif
#define rmb() fp_builtin_fence(FP_FENCE_DEVICE_READ)
#define wmb() fp_builtin_fence(FP_FENCE_DEVICE_WRITE)
#define smp_mb() fp_builtin_fence(FP_FENCE_FULL)

#ifdef __x86_64__
#define FP_ATOMIC_ORDER(order) FP_FULL /* every locked instruction is a full barrier */
#define smp_rmb() barrier()
#define smp_wmb() barrier()
#define smp_mb__before_atomic() barrier()
#else
#define FP_ATOMIC_ORDER(order) (order)
#ifdef __aarch64__
#define smp_rmb() fp_builtin_fence(FP_FENCE_ACQUIRE)
#else
#define smp_rmb() fp_builtin_fence(FP_FENCE_READ)
#endif
#define smp_wmb() fp_builtin_fence(FP_FENCE_WRITE)
#define smp_mb__before_atomic() smp_mb()
#endif

#define smp_mb__after_atomic() smp_mb__before_atomic()
#define smp_mb__after_spinlock() smp_mb__before_atomic()
#define smp_mb__after_unlock_lock() smp_mb__after_spinlock()
#define smp_acquire__after_ctrl_dep() smp_rmb()
#define dma_rmb() smp_rmb()
#define dma_wmb() smp_wmb()

#define smp_load_acquire(pointer) __atomic_load_n(pointer, __ATOMIC_ACQUIRE)
#define smp_store_release(pointer, value) __atomic_store_n(pointer, value, __ATOMIC_RELEASE)
#define smp_store_mb(x, value) (WRITE_ONCE(x, value), smp_mb())

#define FP_COND_LOAD(pointer, condition, order)                               \
	({                                                                    \
		__auto_type fp_polled = (pointer);                            \
		FP_UNQUALIFIED(*fp_polled) VAL;                               \
		while (VAL = __atomic_load_n(fp_polled, order), !(condition)) \
			cpu_relax();                                          \
		VAL;                                                          \
	})
#define smp_cond_load_relaxed(pointer, condition) FP_COND_LOAD(pointer, condition, __ATOMIC_RELAXED)
#define smp_cond_load_acquire(pointer, condition) FP_COND_LOAD(pointer, condition, __ATOMIC_ACQUIRE)

#endif
