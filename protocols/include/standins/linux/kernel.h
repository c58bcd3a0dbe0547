/* Stand-in: what nearly every file of a tree expects. Include it first. */
#ifndef FP_STANDIN_KERNEL_H
#define FP_STANDIN_KERNEL_H

#include <flushproof.h>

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
#define GENMASK_ULL GENMASK

#define __meminit
#define EXPORT_SYMBOL(name)
#define EXPORT_SYMBOL_GPL(name)
/* A scenario calls the initcalls that it wants. */
#define early_initcall(function)

#define pr_info(...) ((void)0)
#define pr_warn(...) ((void)0)
#define pr_debug(...) ((void)0)
#define pr_err(...) ((void)0)
#define printk(...) ((void)0)
#define WARN(condition, ...) WARN_ON(condition)
#define WARN_ONCE WARN
#define VM_BUG_ON BUG_ON
#define VM_WARN_ON BUG_ON
#define VM_WARN_ON_ONCE BUG_ON
#define lockdep_assert_irqs_disabled() fp_assert(irqs_disabled())
#define lockdep_assert_irqs_enabled() fp_assert(!irqs_disabled())
#define lockdep_assert_preemption_disabled() fp_assert(!preemptible())
#define panic(...) fp_assert(false)

#endif
