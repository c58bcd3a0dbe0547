// flushproof: --arch arm64 --cpus 2
/*
 * Two processes map one rewritten page executable at once, through a tree's arch/arm64/mm/flush.c.
 */
#include <flushproof/linux.h>

#ifndef ALIASING
#define ALIASING 0 /* 1: the whole icache is invalidated, by inline assembly */
#endif

/* Linux learns this from a register as it boots. */
FP_REPLACES(icache_is_aliasing) static int has_aliases(void)
{
	return ALIASING;
}

static void *text, *roots[FP_CPUS];
static fp_pte_t *slots[FP_CPUS];

void fp_setup(void)
{
	fp_boot(0);
	text = fp_alloc_page("text");
	for (unsigned int cpu = 0; cpu < FP_CPUS; cpu++) {
		roots[cpu] = fp_alloc_table("root");
		slots[cpu] = fp_map(roots[cpu], 0x1000, NULL, 0);
	}
	fp_write_code(text);
	fp_promise(NULL);
}

void fp_main(unsigned int cpu)
{
	fp_pte_t pte = fp_pte(text, FP_READ | FP_EXEC);

	fp_load_root(roots[cpu], cpu + 1, 0);
	__sync_icache_dcache(__pte(pte));
	WRITE_ONCE(*slots[cpu], pte);
	wmb();
	fp_enter_user(roots[cpu]);
}
