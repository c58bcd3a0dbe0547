/* Stand-in: remote fences through firmware (R19, R20), if CONFIG_RISCV_SBI is set. */
#ifndef FP_STANDIN_SBI_H
#define FP_STANDIN_SBI_H

#include <linux/kernel.h>

#define riscv_use_sbi_for_rfence() IS_ENABLED(CONFIG_RISCV_SBI)

static inline void fp_sbi_fence_i(void *unused)
{
	fp_flush_icache(0);
}

/* R19: no mask, or an empty one, means every hart. */
static inline int sbi_remote_fence_i(const struct cpumask *mask)
{
	fp_firmware_call(!mask || cpumask_empty(mask) ? FP_ALL : mask->bits[0], fp_sbi_fence_i,
			 NULL);
	return 0;
}

#endif
