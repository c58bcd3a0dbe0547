/* Per-CPU data. A variable's own address is no object: only these reach a CPU's copy. */
#ifndef FP_KERNEL_PERCPU_H
#define FP_KERNEL_PERCPU_H

#include <flushproof/kernel/irq.h>

#define DECLARE_PER_CPU(type, name) extern __typeof__(type) name
#define DEFINE_PER_CPU(type, name) FP_PER_CPU __typeof__(type) name
#define DEFINE_PER_CPU_ALIGNED DEFINE_PER_CPU
#define DEFINE_PER_CPU_SHARED_ALIGNED DEFINE_PER_CPU
#define DEFINE_PER_CPU_READ_MOSTLY DEFINE_PER_CPU
#define DECLARE_PER_CPU_ALIGNED DECLARE_PER_CPU
#define DECLARE_PER_CPU_SHARED_ALIGNED DECLARE_PER_CPU
#define DECLARE_PER_CPU_READ_MOSTLY DECLARE_PER_CPU

#define FP_COPY_OF(pointer, cpu) \
	((__typeof__(*(pointer)) *)((char *)(pointer) + FP_PER_CPU_OFFSET(cpu)))
#define FP_OWN_COPY(variable) FP_COST_OF_OWN_COPY(FP_COPY_OF(&(variable), fp_builtin_cpu()))
/* For a `current` that is kept in per-CPU data. */
#define FP_CURRENT(variable) FP_COST_OF_CURRENT(FP_COPY_OF(&(variable), fp_builtin_cpu()))

#define per_cpu_ptr(pointer, cpu) FP_AFTER_LOAD(FP_COPY_OF(pointer, cpu))
#define per_cpu(variable, cpu) (*per_cpu_ptr(&(variable), cpu))
#define this_cpu_ptr(pointer) FP_COST_OF_OWN_POINTER(FP_COPY_OF(pointer, fp_builtin_cpu()))
#define raw_cpu_ptr(pointer) this_cpu_ptr(pointer)
#define get_cpu_ptr(pointer) (preempt_disable(), this_cpu_ptr(pointer))
#define put_cpu_ptr(pointer) preempt_enable()
#define get_cpu_var(variable) (*get_cpu_ptr(&(variable)))
#define put_cpu_var(variable) preempt_enable()

#define __this_cpu_read(variable) READ_ONCE(*FP_OWN_COPY(variable))
#define __this_cpu_write(variable, value) WRITE_ONCE(*FP_OWN_COPY(variable), value)
#define __this_cpu_add_return(variable, value) (*FP_OWN_COPY(variable) += (value))
#define __this_cpu_add(variable, value) ((void)__this_cpu_add_return(variable, value))
#define __this_cpu_sub(variable, value) ((void)(*FP_OWN_COPY(variable) -= (value)))
#define __this_cpu_inc(variable) __this_cpu_add(variable, 1)
#define __this_cpu_dec(variable) __this_cpu_sub(variable, 1)
#define __this_cpu_inc_return(variable) __this_cpu_add_return(variable, 1)
#define __this_cpu_dec_return(variable) __this_cpu_add_return(variable, -1)
#define __this_cpu_sub_return(variable, value) (*FP_OWN_COPY(variable) -= (value))
#define __this_cpu_and(variable, value) ((void)(*FP_OWN_COPY(variable) &= (value)))
#define __this_cpu_or(variable, value) ((void)(*FP_OWN_COPY(variable) |= (value)))
#define __this_cpu_xchg(variable, value) FP_OWN(variable, value, *fp_own = fp_value, fp_old)
#define __this_cpu_cmpxchg(variable, old, value) \
	FP_OWN(variable, value, FP_OWN_CMPXCHG(old), fp_old)
#define raw_cpu_add __this_cpu_add
#define raw_cpu_sub __this_cpu_sub
#define raw_cpu_inc __this_cpu_inc
#define raw_cpu_dec __this_cpu_dec
#define raw_cpu_read __this_cpu_read
#define raw_cpu_write __this_cpu_write

/* These two are safe from a move between finding the CPU's copy and using it. */
#define this_cpu_read(variable)                                               \
	({                                                                    \
		fp_builtin_pin(true);                                         \
		FP_UNQUALIFIED(variable) fp_read = __this_cpu_read(variable); \
		fp_builtin_pin(false);                                        \
		fp_read;                                                      \
	})
#define this_cpu_write(variable, value)                        \
	({                                                     \
		FP_UNQUALIFIED(variable) fp_written = (value); \
		fp_builtin_pin(true);                          \
		__this_cpu_write(variable, fp_written);        \
		fp_builtin_pin(false);                         \
	})

/* `statement` may use fp_own, fp_old and fp_value, and `result` too. */
#define FP_OWN(variable, value, statement, result)           \
	({                                                   \
		FP_UNQUALIFIED(variable) fp_value = (value); \
		__auto_type fp_own = FP_OWN_COPY(variable);  \
		FP_UNQUALIFIED(variable) fp_old = *fp_own;   \
		statement;                                   \
		(FP_UNQUALIFIED(variable))(result);          \
	})
#define FP_OWN_CMPXCHG(old) (fp_old == (__typeof__(fp_old))(old) ? *fp_own = fp_value : fp_old)

/* The same, safe from this CPU's interrupts, but not from other CPUs. */
#define FP_THIS_CPU(variable, value, statement, result)                       \
	({                                                                    \
		FP_UNQUALIFIED(variable) fp_operand = (value);                \
		unsigned long fp_flags;                                       \
		local_irq_save(fp_flags);                                     \
		fp_operand = FP_OWN(variable, fp_operand, statement, result); \
		local_irq_restore(fp_flags);                                  \
		fp_operand;                                                   \
	})

#define FP_THIS_CPU_APPLY(variable, sign, value) \
	FP_THIS_CPU(variable, value, *fp_own = fp_old sign fp_value, fp_old sign fp_value)

#define this_cpu_add_return(variable, value) FP_THIS_CPU_APPLY(variable, +, value)
#define this_cpu_sub_return(variable, value) FP_THIS_CPU_APPLY(variable, -, value)
#define this_cpu_inc_return(variable) this_cpu_add_return(variable, 1)
#define this_cpu_dec_return(variable) this_cpu_sub_return(variable, 1)
#define this_cpu_add(variable, value) ((void)this_cpu_add_return(variable, value))
#define this_cpu_sub(variable, value) ((void)this_cpu_sub_return(variable, value))
#define this_cpu_inc(variable) this_cpu_add(variable, 1)
#define this_cpu_dec(variable) this_cpu_sub(variable, 1)
#define this_cpu_and(variable, value) ((void)FP_THIS_CPU_APPLY(variable, &, value))
#define this_cpu_or(variable, value) ((void)FP_THIS_CPU_APPLY(variable, |, value))
#define this_cpu_xchg(variable, value) FP_THIS_CPU(variable, value, *fp_own = fp_value, fp_old)
#define this_cpu_cmpxchg(variable, old, value) \
	FP_THIS_CPU(variable, value, FP_OWN_CMPXCHG(old), fp_old)
#define this_cpu_try_cmpxchg(variable, old, value)                                       \
	({                                                                               \
		__auto_type fp_hoped = (old);                                            \
		__auto_type fp_wanted = *fp_hoped;                                       \
		(*fp_hoped = this_cpu_cmpxchg(variable, fp_wanted, value)) == fp_wanted; \
	})

#endif
