/* Stand-in: what nearly every file of a tree expects. Include it first. */
#ifndef FP_STANDIN_KERNEL_H
#define FP_STANDIN_KERNEL_H

#include <flushproof.h>
#include <limits.h>
#include <linux/align.h>
#include <linux/minmax.h>
#include <linux/types.h>

#define CONFIG_64BIT 1
#define CONFIG_MMU 1
#define CONFIG_SMP 1

/* An option that is 1 pastes to a macro that adds an argument. */
#define FP_OPTION_IS_1 ,
#define FP_SECOND(first, second, ...) second
#define FP_PICK(...) FP_SECOND(__VA_ARGS__)
#define FP_OPTION(value) FP_PICK(FP_OPTION_IS_##value 1, 0, 0)
#define IS_ENABLED(option) FP_OPTION(option)

#define _AC(number, suffix) (number##suffix)
#define _AT(type, value) ((type)(value))
#define UL(number) _AC(number, UL)
#define ULL(number) _AC(number, ULL)
#define GENMASK_ULL GENMASK
#define _BITUL BIT
#define _BITULL BIT_ULL

#define asmlinkage
#define fallthrough
#define noinline
#define noinstr
#define notrace
#define __bitwise
#define __cold
#define __force
#define __initdata
#define __iomem
#define __meminit
#define __meminitdata
#define __must_check
#define __user
#define data_race(expression) (expression)
#define EXPORT_PER_CPU_SYMBOL(name)
#define EXPORT_SYMBOL(name)
#define EXPORT_SYMBOL_GPL(name)
/* A scenario calls the initcalls that it wants. */
#define early_initcall(function)
#define core_initcall(function)
#define arch_initcall(function)
#define late_initcall(function)

#define pr_info(...) ((void)0)
#define pr_warn(...) ((void)0)
#define pr_debug(...) ((void)0)
#define pr_err(...) ((void)0)
#define pr_crit(...) ((void)0)
#define pr_notice(...) ((void)0)
#define pr_info_once pr_info
#define pr_warn_once pr_warn
#define pr_err_once pr_err
#define pr_warn_ratelimited pr_warn
#define trace_printk(...) ((void)0)
#define printk(...) ((void)0)
#define WARN(condition, ...) WARN_ON(condition)
#define WARN_ONCE WARN
#define DEBUG_LOCKS_WARN_ON WARN_ON
#define VM_BUG_ON BUG_ON
#define VM_WARN_ON BUG_ON
#define VM_WARN_ON_ONCE BUG_ON
#define VM_WARN WARN
#define VM_WARN_ONCE WARN
/* Linux leaves these to the optimiser, so their conditions need not be constants in C. */
#undef BUILD_BUG_ON
#define BUILD_BUG_ON BUG_ON
#define BUILD_BUG() BUG()
#define might_sleep() fp_assert(preemptible())
#define lockdep_assert_irqs_disabled() fp_assert(irqs_disabled())
#define lockdep_assert_irqs_enabled() fp_assert(!irqs_disabled())
#define lockdep_assert_preemption_disabled() fp_assert(!preemptible())
#define panic(...) fp_assert(false)

#endif
