/* With --tree, this takes the place of kernel.c. */
#include <flushproof/linux.h>
#include <linux/mmu_context.h>

#include <asm/cacheflush.h>

FP_LINK("arch/riscv/mm/tlbflush.c mm/folio.c mm/huge_memory.c mm/mm_init.c mm/mmu_gather.c "
	"mm/swap.c");

#define NUM_ASIDS (1 << FP_ASID_BITS)

/* The harts have Svnapot. */
FP_REPLACES(has_svnapot) static bool has_napot_pages(void)
{
	return true;
}

static void boot(void)
{
	fp_name_race(use_asids ? "asid" : "no-asid");
	fp_name_race(use_sbi ? "sbi" : "ipi");
	fp_boot((use_asids ? FP_HAS_ASIDS : 0) | (use_sbi ? FP_HAS_SBI : 0));
}
