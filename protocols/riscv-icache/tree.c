/* With --tree, this takes the place of kernel.c. */
#include <flushproof/linux.h>
#include <linux/mmu_context.h>

#include <asm/cacheflush.h>

FP_LINK("arch/riscv/mm/cacheflush.c");

#ifndef EXTRAS
#define EXTRAS (!FP_SOLVER && REWRITES == 2 && !ASID && !SBI) /* the races of extras.h */
#endif

/* With extras, set-up goes on to choose the hardware. */
static void boot(struct mm_struct *first, struct mm_struct *second)
{
	if (!EXTRAS)
		fp_boot((ASID ? FP_HAS_ASIDS : 0) | (SBI ? FP_HAS_SBI : 0));
}
