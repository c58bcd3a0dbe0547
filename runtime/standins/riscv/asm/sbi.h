/* Stand-in: remote fences through firmware (R19, R20). */
#ifndef FP_STANDIN_SBI_H
#define FP_STANDIN_SBI_H

#include <instructions.h>
#include <linux/kernel.h>

/* Whether Linux prefers them to its own IPIs. */
#ifndef FP_SBI_RFENCE
#define FP_SBI_RFENCE IS_ENABLED(CONFIG_RISCV_SBI)
#endif
#define riscv_use_sbi_for_rfence() (FP_SBI_RFENCE)

/* R19: no mask, or an empty one, means every hart. */
static inline int fp_sbi_call(const struct cpumask *mask, void (*fence)(void *), void *arguments)
{
	fp_firmware_call(!mask || cpumask_empty(mask) ? FP_ALL : mask->bits[0], fence, arguments);
	return 0;
}

static inline void fp_sbi_fence_i(void *unused)
{
	fp_flush_icache(0);
}

static inline int sbi_remote_fence_i(const struct cpumask *mask)
{
	return fp_sbi_call(mask, fp_sbi_fence_i, NULL);
}

/* Ghosts, as they travel in registers. */
struct fp_sbi_range {
	unsigned long start, size, asid;
};
static FP_GHOST DEFINE_PER_CPU(struct fp_sbi_range, fp_sbi_range);

static inline void fp_sbi_sfence(unsigned long asid, unsigned long va)
{
	if (asid == FP_ALL)
		fp_flush_tlb(FP_ALL, va, 0);
	else
		fp_sfence_in(asid, va);
}

/* Firmware fences a short range by pages, and everything for a long one, or for 0 and 0. */
static inline void fp_sbi_sfence_range(void *arguments)
{
	const struct fp_sbi_range *range = arguments;
	unsigned long start = range->start, size = range->size, asid = range->asid;

	if (size > 64 << 12 || (!start && !size))
		fp_sbi_sfence(asid, FP_ALL);
	else
		for (unsigned long offset = 0; offset < size; offset += 1 << 12)
			fp_sbi_sfence(asid, FP_ONE_PAGE(start + offset));
}

static inline int sbi_remote_sfence_vma_asid(const struct cpumask *mask, unsigned long start,
					     unsigned long size, unsigned long asid)
{
	struct fp_sbi_range *range = this_cpu_ptr(&fp_sbi_range);

	range->start = start;
	range->size = size;
	range->asid = asid;
	fp_sbi_call(mask, fp_sbi_sfence_range, range);
	/* Forgetting them keeps the states few. */
	if (fp_assumed("firmware-fence-waits"))
		range->start = range->size = range->asid = 0;
	return 0;
}

#define sbi_remote_sfence_vma(mask, start, size) \
	sbi_remote_sfence_vma_asid(mask, start, size, FP_ALL)

#endif
