/* Declares the functions and constants of primitives.def. */
#ifndef FP_BUILTINS_H
#define FP_BUILTINS_H

typedef unsigned long fp_pte_t; /* in the architecture's real format; 0 is invalid */
typedef void (*fp_hook_t)(void);

#define FP_PRIMITIVE(enumerator, kind, result, function, parameters) result function parameters;
#define FP_CONSTANT(name, value, in_model) enum { name = value };
#include <flushproof/primitives.def>
#undef FP_PRIMITIVE
#undef FP_CONSTANT

#define FP_PER_CPU __attribute__((annotate("fp_per_cpu")))
#define FP_PER_CPU_OFFSET(cpu) (((unsigned long)(cpu) + 1) << FP_PER_CPU_SHIFT)

#endif
