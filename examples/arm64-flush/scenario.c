// flushproof: --arch arm64 --cpus 2 -I include
/*
 * Two processes map one rewritten page executable at once, through a tree's arch/arm64/mm/flush.c.
 */
#include <linux/kernel.h>
#include <linux/mm.h>
#include <linux/page-flags.h>

#include <asm/pgtable.h>

static struct page page_of_text;
static void *text;

/* What the file needs from headers that are not read. There is only one page. */
#define PageHuge(page) false
#define pte_page(pte) (&page_of_text)
#define page_address(page) text
#define page_size(page) PAGE_SIZE
#define folio_address page_address
#define folio_size page_size
#define icache_is_aliasing() (ALIASING)

#ifndef ALIASING
#define ALIASING 0 /* 1: the whole icache is invalidated, by inline assembly */
#endif

#include "arch/arm64/mm/flush.c"

/* These two are in cache.S. */
void dcache_clean_pou(unsigned long start, unsigned long end)
{
	fp_flush_wait();
}

void caches_clean_inval_pou(unsigned long start, unsigned long end)
{
	dcache_clean_pou(start, end);
	fp_flush_icache(FP_BROADCAST);
	fp_flush_wait();
}

/* <instructions.h> has these and more. They are written out here to show how. */
FP_ASM("ic ialluis") static void ic_ialluis(void)
{
	fp_flush_icache(FP_BROADCAST);
}

FP_ASM("dsb ish") static void dsb_ish(void)
{
	fp_flush_wait();
}

static void *roots[NR_CPUS];
static fp_pte_t *slots[NR_CPUS];

void fp_setup(void)
{
	unsigned int cpu;

	text = fp_alloc_page("text");
	for_each_possible_cpu(cpu) {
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
