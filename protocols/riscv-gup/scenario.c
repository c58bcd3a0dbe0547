// flushproof: --arch riscv --cpus 3
/*
 * Fast GUP on RISC-V, where a shootdown may be no IPI (merged in 2023).
 *
 * Every CPU runs one mm. CPU 0 unmaps a page and may free its table, while the others pin the page
 * and read it any number of times. No freed table may be read, and no page returned that was freed
 * or has a new owner.
 */
#ifndef SBI
#define SBI 1 /* 0: remote fences go by IPI, not through firmware */
#endif
#ifndef RCU
#define RCU 1 /* 0: a table is freed without a grace period */
#endif
#ifndef GUP_FLAGS
#define GUP_FLAGS FOLL_GET /* a tree has others, such as FOLL_PIN */
#endif

#include "kernel.c"

#define VA 0x1000UL
#define ASID 1

static struct mm_struct mm;
static fp_pte_t *pte, *pmd;

/* The one user page, and its reference count, which outlives it. */
static void *data;

static FP_GHOST unsigned int still_loading = FP_CPUS;
static FP_GHOST bool is_free;

#if !FP_TREE
static struct page data_page;

struct page *virt_to_page(void *address)
{
	fp_assert(address == data);
	return &data_page;
}
#endif

static void release_page(struct page *page)
{
	fp_free_page(data);
	is_free = true;
}

/* The page stays freed to us, so that reading it is still caught. */
static void maybe_reuse_page(void)
{
	if (fp_choose(2) && is_free) {
		is_free = false;
		atomic_set(&data_page._refcount, 1);
	}
}

static void plan_extra(void);

void fp_setup(void)
{
	unsigned int cpu;

	data = fp_alloc_page("page");
#if FP_TREE
	boot();
#endif
	atomic_set(&data_page._refcount, 1);
	mm.pgd = fp_alloc_table("mm's root");
	pte = fp_map(mm.pgd, VA, data, FP_READ | FP_WRITE);

	pmd = fp_slot(mm.pgd, FP_LEVELS - 1, VA);
	for (unsigned int level = FP_LEVELS - 1; level > 1; level--)
		pmd = fp_slot(fp_pte_page(*pmd), level - 1, VA);

	for_each_possible_cpu(cpu)
		fp_task_on(cpu)->mm = &mm;
#if EXTRAS
	plan_extra();
#endif
}

static void local_flush_tlb(void *address)
{
	fp_flush_tlb(ASID, (unsigned long)address, 0);
}

static void flush_tlb(unsigned long address)
{
	if (SBI)
		fp_firmware_call(cpumask_bits(cpu_online_mask)[0], local_flush_tlb,
				 (void *)address);
	else
		on_each_cpu(local_flush_tlb, (void *)address, true);
}

static void unmap(bool frees_table)
{
	void *table = fp_pte_page(*pmd);

	fp_retire(mm.pgd, VA);
	spin_lock(&mm.page_table_lock);
	xchg(pte, 0);
	spin_unlock(&mm.page_table_lock);
	if (frees_table) {
		mmap_write_lock(&mm);
		WRITE_ONCE(*pmd, 0);
		mmap_write_unlock(&mm);
	}

	/* R5: a fence of one address leaves the walk cache. */
	flush_tlb(frees_table ? FP_ALL : VA);
	fp_promise(mm.pgd);
	put_page(&data_page);

	if (frees_table) {
		maybe_reuse_page();
		if (RCU)
			synchronize_rcu();
		fp_free_page(table);
	}
	maybe_reuse_page();
}

static void pin_and_read(void)
{
	struct page *page;

	if (!gup_fast(VA, VA + PAGE_SIZE, GUP_FLAGS, &page))
		return;
	(void)READ_ONCE(*(char *)data);
	fp_cover("a page is pinned");
	gup_put_page(page, GUP_FLAGS);
}

#if EXTRAS
#include "extras.h"
#endif

void fp_main(unsigned int cpu)
{
#if EXTRAS
	if (extra)
		return run_extra(cpu);
#endif
	fp_load_root(mm.pgd, ASID, 0);
	still_loading--;

	if (cpu == 0) {
		bool frees_table = fp_choose(2);

		fp_assume(!still_loading);
		unmap(frees_table);
		fp_enter_user(mm.pgd);
		return;
	}
	for (;;) {
		fp_enter_user(mm.pgd);
		fp_leave_user();
		pin_and_read();
	}
}
