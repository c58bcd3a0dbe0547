/*
 * Short races of a tree's other reasons not to pin. CPU 1 tries once, and must leave the count as
 * it found it.
 */
enum extra {
	NO_EXTRA,
	COLLAPSE,
	FORK,
	FREE_BY_IPI,
	READ_ONLY, /* from here on, nothing races */
	SHARED,
	SPECIAL,
	PAST_THE_END,
	EXTRA_COUNT
};

static FP_GHOST enum extra extra;

static void plan_extra(void)
{
	static const char *const names[] = {"unmap",	 "collapse", "fork",	"free-by-ipi",
					    "read-only", "shared",   "special", "past-the-end"};

	extra = EXTRAS == 2 ? 1 + fp_choose(EXTRA_COUNT - 1) : fp_choose(EXTRA_COUNT);
	fp_name_race(names[extra]);
	if (extra == READ_ONLY || extra == SHARED)
		*pte = fp_pte(data, FP_READ);
	if (extra == SHARED)
		ClearPageAnonExclusive(&data_page);
	if (extra == SPECIAL)
		*pte |= _PAGE_SPECIAL;
}

/*
 * Each of these takes the page over if it sees no pin. A later pin would then have the wrong page,
 * so we count it as freed. khugepaged unlinks the table, and leaves the PTE as it is.
 */
static void collapse_huge_page(void)
{
	WRITE_ONCE(*pmd, 0);
	smp_mb();
	if (page_count(&data_page) == 1)
		release_page(&data_page);
}

static void protect_for_fork(void)
{
	WRITE_ONCE(mm.write_protect_seq.sequence, 1);
	smp_mb();
	if (!folio_maybe_dma_pinned(page_folio(&data_page))) {
		WRITE_ONCE(*pte, fp_pte(data, FP_READ));
		release_page(&data_page);
	}
	smp_store_release(&mm.write_protect_seq.sequence, 2);
}

/* With IPIs Linux waits for no grace period, so only IRQs off protects the walk. */
static void free_pte_range(void)
{
	void *table = fp_pte_page(*pmd);

	WRITE_ONCE(*pmd, 0);
	on_each_cpu_mask(cpumask_of(1), local_flush_tlb, (void *)FP_ALL, true);
	fp_free_page(table);
}

static void pin_once(void)
{
	bool by_pin = extra == FORK || extra == SHARED || fp_choose(2);
	unsigned int flags = (by_pin ? FOLL_PIN : FOLL_GET) | (extra == SHARED ? 0 : FOLL_WRITE);
	struct page *pages[2];
	unsigned long pinned =
		gup_fast(VA, VA + (extra == PAST_THE_END ? 2 : 1) * PAGE_SIZE, flags, pages);

	if (extra >= READ_ONLY)
		fp_assert(pinned <= (extra == PAST_THE_END));
	if (pinned) {
		(void)READ_ONCE(*(char *)data);
		gup_put_page(pages[0], flags);
	}
	/* Too low a count lets the page be freed while it is mapped. */
	if (page_count(&data_page) < 1) {
		if (!is_free)
			release_page(&data_page);
		(void)READ_ONCE(*(char *)data);
	}
	fp_assert(page_count(&data_page) == 1);
	fp_cover("the count is as it was");
}

static void run_extra(unsigned int cpu)
{
	if (cpu == 1)
		pin_once();
	else if (cpu == 0 && extra == COLLAPSE)
		collapse_huge_page();
	else if (cpu == 0 && extra == FORK)
		protect_for_fork();
	else if (cpu == 0 && extra == FREE_BY_IPI)
		free_pte_range();
}
