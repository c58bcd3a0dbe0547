/*
 * Short races of a tree's other ways to flush. The last CPU runs one mm, and then CPU 0 joins it
 * and flushes it once. In the first three, there are several rollovers.
 */
enum extra {
	NO_EXTRA,
	LATE_SWITCH, /* no flush: the last CPU switches, once its ASID is several generations old */
	LATE_FLUSH,
	PINNED,
	ONE_PAGE,
	BATCH,
	BATCH_OF_ANOTHER,
	GATHERED, /* from here on, two pages */
	WHOLE_MM,
	KERNEL_RANGE,
	EVERYTHING,
	GATHERED_TABLE, /* from here on, their table too */
	RANGE,
	LONG_RANGE,
	EXIT,
	EXTRA_COUNT
};

#define USER_AREA 0x2a00400000UL
#define KERNEL_AREA 0xffff800080a00000UL

static FP_GHOST enum extra extra;
static FP_GHOST bool last_is_running, rolled_over;
static unsigned long first_va, last_va;
static fp_pte_t *first_pte, *last_pte;

static void plan_extra(void)
{
	static const char *const names[] = {
		"switches",   "late-switch",	  "late-flush", "pinned",     "one-page",
		"batch",      "batch-of-another", "gathered",	"whole-mm",   "kernel-range",
		"everything", "gathered-table",	  "range",	"long-range", "exit"};
	unsigned int rights = FP_READ;

	extra = EXTRAS == 2 ? 1 + fp_choose(EXTRA_COUNT - 1) : fp_choose(EXTRA_COUNT);
	fp_name_race(names[extra]);
	if (!extra)
		return;
	limits_rollovers = false;
	first_va = USER_AREA;
	if (extra == KERNEL_RANGE || extra == EVERYTHING) {
		first_va = KERNEL_AREA;
		rights |= FP_GLOBAL;
	}
	last_va = first_va + (extra == LONG_RANGE ? 511 : 1) * PAGE_SIZE;
	first_pte = fp_map(mm[0].pgd, first_va, fp_alloc_page("page"), rights);
	last_pte = fp_map(mm[0].pgd, last_va, fp_alloc_page("page"), rights);
}

static void flush_gathered(void)
{
	struct mmu_gather tlb = {.mm = &mm[0], .fullmm = extra == EXIT};

	__tlb_reset_range(&tlb);
	tlb_flush_pte_range(&tlb, first_va, 2 * PAGE_SIZE);
	if (extra != GATHERED) {
		tlb_flush_pmd_range(&tlb, first_va, PAGE_SIZE);
		tlb.freed_tables = true;
	}
	tlb_flush_mmu_tlbonly(&tlb);
}

static void flush(struct vm_area_struct *vma)
{
	switch (extra) {
#ifdef CONFIG_ARCH_WANT_BATCHED_UNMAP_TLB_FLUSH
	case BATCH:
		fp_batch_page(&(struct arch_tlbflush_unmap_batch){}, &mm[0], first_va);
		return arch_tlbbatch_flush(&(struct arch_tlbflush_unmap_batch){});
#if FP_BEFORE(6, 17)
	case BATCH_OF_ANOTHER:
		return arch_flush_tlb_batched_pending(&mm[0]);
#endif
#endif
	case GATHERED:
	case GATHERED_TABLE:
	case EXIT:
		return flush_gathered();
	case WHOLE_MM:
		return flush_tlb_mm(&mm[0]);
	case KERNEL_RANGE:
		return flush_tlb_kernel_range(first_va, last_va + PAGE_SIZE);
	case EVERYTHING:
		return flush_tlb_all();
	case RANGE:
	case LONG_RANGE:
		return flush_tlb_range(vma, first_va, last_va + PAGE_SIZE);
	default:
		return flush_tlb_page(vma, first_va);
	}
}

static void unmap_once(void)
{
	fp_pte_t *pmd = fp_slot(mm[0].pgd, 1, first_va);
	void *table = fp_pte_page(*pmd);

	fp_retire(mm[0].pgd, first_va);
	WRITE_ONCE(*first_pte, 0);
	if (extra >= GATHERED) {
		fp_retire(mm[0].pgd, last_va);
		WRITE_ONCE(*last_pte, 0);
	}
	if (extra >= GATHERED_TABLE)
		WRITE_ONCE(*pmd, 0);
	flush(&(struct vm_area_struct){.vm_mm = &mm[0]});
	fp_promise(mm[0].pgd);
	if (extra >= GATHERED_TABLE)
		fp_free_page(table);
}

static void run(struct mm_struct *next)
{
	fp_leave_user();
	context_switch(NULL, next);
	fp_enter_user(next->pgd);
}

static void roll_over(void)
{
	for (unsigned int i = 6 + fp_choose(3); i; i--)
		run(&mm[1 + i % (MMS - 1)]);
	rolled_over = true;
	fp_cover("several rollovers");
}

/* A device holds the ASID in the last CPU's place, so it must not change. */
static void pin(void)
{
	unsigned long asid;

	max_pinned_asids = 1;
	asid = arm64_mm_context_get(&mm[0]);
	roll_over();
	run(&mm[0]);
	fp_assert(ASID(&mm[0]) == asid);
	arm64_mm_context_put(&mm[0]);
}

static void run_extra(unsigned int cpu)
{
	if (extra == PINNED) {
		if (cpu == (FP_CPUS > 1))
			pin();
	} else if (cpu == 0) {
		fp_assume(last_is_running || FP_CPUS == 1);
		if (extra <= LATE_FLUSH)
			roll_over();
		if (extra == LATE_SWITCH)
			return;
		run(&mm[0]);
		fp_leave_user();
		unmap_once();
		fp_enter_user(mm[0].pgd);
	} else if (cpu == FP_CPUS - 1) {
		run(&mm[0]);
		last_is_running = true;
		if (extra != LATE_SWITCH)
			return;
		cpu_relax();
		fp_assume(rolled_over);
		run(&mm[fp_choose(MMS)]);
	}
}
