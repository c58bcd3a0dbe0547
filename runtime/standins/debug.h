/* The checks of CONFIG_DEBUG_PREEMPT and lockdep, for a scenario in which no task moves. */
#ifndef FP_STANDIN_DEBUG_H
#define FP_STANDIN_DEBUG_H

#include <linux/kernel.h>

/* A task that can be preempted may have read the number on any CPU, and then moved here. */
#undef raw_smp_processor_id
#undef smp_processor_id
#define raw_smp_processor_id() FP_AFTER_LOAD(preemptible() ? fp_choose(FP_CPUS) : fp_builtin_cpu())
#define smp_processor_id() (fp_assert(!preemptible()), FP_AFTER_LOAD(fp_builtin_cpu()))

/* Two CPUs that did this with IRQs off would deadlock (R18). */
#undef smp_call_function_many
#undef on_each_cpu_cond_mask
#define smp_call_function_many(mask, func, info, wait) \
	(lockdep_assert_irqs_enabled(), fp_call_many(mask, NULL, func, info, wait, false))
#define on_each_cpu_cond_mask(cond, func, info, wait, mask) \
	(lockdep_assert_irqs_enabled(), fp_call_many(mask, cond, func, info, wait, true))

/* Nothing may return to user mode with preemption off. */
#ifndef fp_enter_user
#define fp_enter_user(root) (fp_assert(!preempt_count()), fp_enter_user(root))
#endif

#endif
