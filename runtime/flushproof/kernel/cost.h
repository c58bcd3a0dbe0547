/*
 * The loads that Linux makes to find a CPU's number or its data, and that this vocabulary does
 * without. `review` defines FP_COSTS while it counts costs. They are never steps.
 */
#ifndef FP_KERNEL_COST_H
#define FP_KERNEL_COST_H

#ifdef FP_COSTS
static inline void fp_count_load(void)
{
}
#define FP_AFTER_LOAD(value) (fp_count_load(), (value))
#else
#define FP_AFTER_LOAD(value) (value)
#endif

/*
 * x86 reaches its own copy through a segment, but loads an offset to make a pointer to it, and
 * keeps `current` there. arm64 has both in registers. RISC-V has `current` in a register, loads the
 * CPU number from that, and then the offset from an array.
 */
#if defined(__x86_64__)
#define FP_COST_OF_OWN_COPY(value) (value)
#define FP_COST_OF_OWN_POINTER(value) FP_AFTER_LOAD(value)
#define FP_COST_OF_CURRENT(value) FP_AFTER_LOAD(value)
#elif defined(__aarch64__)
#define FP_COST_OF_OWN_COPY(value) (value)
#define FP_COST_OF_OWN_POINTER(value) (value)
#define FP_COST_OF_CURRENT(value) (value)
#else
#define FP_COST_OF_OWN_COPY(value) FP_AFTER_LOAD(FP_AFTER_LOAD(value))
#define FP_COST_OF_OWN_POINTER(value) FP_COST_OF_OWN_COPY(value)
#define FP_COST_OF_CURRENT(value) (value)
#endif

#endif
