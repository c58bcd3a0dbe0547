/*
 * Each way into the architecture's flushes, with the stores and atomics that come between a change
 * and its flush, as those decide what weaker memory may reorder. The protocol linux runs mm/
 * itself.
 */

/* Wider than 32 bits, and each in a table of its own. */
#define HEAP 0x2a00200000UL
#define AREA 0x2a00400000UL
#define VMALLOC 0xffffffc600a00000UL

/*
 * What may overlap until the first flush has returned: nothing, that flush and a switch, or
 * switches too. The rest take turns, which keeps the states few where only the range is new.
 */
enum races { RACE_NONE, RACE_FLUSH, RACE_ALL };

struct caller {
	const char *name;
	void (*change)(const struct caller *caller);
	unsigned long start, size;
	enum races races;
	unsigned long huge_size; /* of a large page, or 0 */
};

/*
 * A range has its first two pages mapped, and its last. The model has no large pages (R11), so a
 * PMD's first small page stands for it. A NAPOT page is small ones, and each needs its own fence.
 */
static unsigned long next_mapped(const struct caller *caller, unsigned long va)
{
	unsigned long stride = caller->huge_size == PMD_SIZE ? PMD_SIZE : PAGE_SIZE;
	unsigned long last = caller->start + caller->size - stride;

	return va == caller->start || va == last ? va + stride : last;
}

#define for_each_mapped(va, caller)                                                     \
	for (unsigned long va = (caller)->start; va < (caller)->start + (caller)->size; \
	     va = next_mapped(caller, va))

static struct mm_struct *owner(unsigned long va)
{
	return va >= VMALLOC ? &init_mm : &mm;
}

static fp_pte_t *slot_for(struct mm_struct *space, unsigned long va)
{
	return fp_slot(fp_pte_page(*fp_slot(space->pgd, 1, va)), 0, va);
}

static void clear_pte(struct mm_struct *space, unsigned long va)
{
	fp_pte_t *pte = slot_for(space, va);

	fp_retire(space->pgd, va);
	xchg(pte, 0);
}

static void clear_range(const struct caller *caller)
{
	for_each_mapped(va, caller)
		clear_pte(owner(va), va);
}

static struct vm_area_struct vma = {.vm_mm = &mm, .vm_start = HEAP, .vm_end = AREA + 4 * PMD_SIZE};

/* Migration, or a write fault that copies. */
static void unmap_page(const struct caller *caller)
{
	clear_pte(&mm, caller->start);
	flush_tlb_page(&vma, caller->start);
	fp_promise(mm.pgd);
}

/* A kernel thread does the same. It switches no mm as it moves, and so the run ends with it. */
static void unmap_moving(const struct caller *caller)
{
	fp_migratable(MOVES, NULL, NULL);
	unmap_page(caller);
	fp_assume(false);
}

static void move_range(const struct caller *caller)
{
	clear_range(caller);
	flush_tlb_range(&vma, caller->start, caller->start + caller->size);
	fp_promise(mm.pgd);
}

/* fork() takes away the right to write, with a relaxed atomic. */
static void protect_for_fork(const struct caller *caller)
{
	fp_pte_t *pte = slot_for(&mm, caller->start);

	fp_retire(mm.pgd, caller->start);
	__atomic_fetch_and(pte, fp_pte(fp_pte_page(*pte), FP_READ), __ATOMIC_RELAXED);
	flush_tlb_mm(&mm);
	fp_promise(mm.pgd);
}

static void gather_range(struct mmu_gather *tlb, const struct caller *caller)
{
	__tlb_reset_range(tlb);
	for_each_mapped(va, caller) {
		clear_pte(&mm, va);
		if (caller->huge_size)
			tlb_flush_pmd_range(tlb, va, PMD_SIZE);
		else
			tlb_flush_pte_range(tlb, va, PAGE_SIZE);
	}
}

/* RISC-V flushes at the end of each VMA, so before any table is unlinked. */
static void unmap_range(const struct caller *caller)
{
	struct mmu_gather tlb = {.mm = &mm};

	gather_range(&tlb, caller);
	tlb_flush_mmu_tlbonly(&tlb);
	fp_promise(mm.pgd);
}

/* tlb_finish_mmu() does this if another thread is unmapping too. */
static void unmap_nested(const struct caller *caller)
{
	struct mmu_gather tlb = {.mm = &mm};

	gather_range(&tlb, caller);
	tlb.fullmm = true;
	__tlb_reset_range(&tlb);
	tlb.freed_tables = true;
	tlb_flush_mmu_tlbonly(&tlb);
	fp_promise(mm.pgd);
}

static void unmap_table(const struct caller *caller)
{
	static atomic_long_t pgtables_bytes;
	struct mmu_gather tlb = {.mm = &mm};
	fp_pte_t *pmd = fp_slot(mm.pgd, 1, caller->start);
	void *table;

	unmap_range(caller);

	__tlb_reset_range(&tlb);
	table = fp_pte_page(*pmd);
	WRITE_ONCE(*pmd, 0);
	tlb_flush_pmd_range(&tlb, caller->start, PAGE_SIZE);
	tlb.freed_tables = true;
	atomic_long_sub(PAGE_SIZE, &pgtables_bytes);
	tlb_flush_mmu_tlbonly(&tlb);

	/* Linux 6.12 waits only with firmware fences. The other test shuts the first window. */
	if (use_sbi || (!use_asids && !WINDOWS))
		synchronize_rcu();
	fp_free_page(table);
}

static FP_GHOST bool frees_as_tree_does;

#if OWN_FREEING
static void free_own_table(const struct caller *caller)
{
	unmap_range(caller);
	fp_unlink_table(&mm, caller->start);
}

static const struct caller own_freeing = {"own-freeing", free_own_table, AREA + PAGE_SIZE,
					  PAGE_SIZE, RACE_FLUSH};
#endif

static void unmap_kernel(const struct caller *caller)
{
	clear_range(caller);
	flush_tlb_kernel_range(caller->start, caller->start + caller->size);
	fp_promise(NULL);
}

/* The range ends inside its last page. */
static void protect_object(const struct caller *caller)
{
	clear_range(caller);
	flush_tlb_kernel_range(caller->start, caller->start + caller->size - PAGE_SIZE / 2);
	fp_promise(NULL);
}

static void set_memory(const struct caller *caller)
{
	clear_range(caller);
	flush_tlb_all();
	fp_promise(NULL);
}

/* Before the other harts start, a local flush is enough. */
static void remap_early(void)
{
#ifdef flush_cache_vmap_early
	static const struct caller early = {NULL, NULL, VMALLOC + PMD_SIZE / 2, 2 * PAGE_SIZE};
	void *page = fp_alloc_page("early page");

	for_each_mapped(va, &early)
		fp_map(init_mm.pgd, va, page, FP_READ | FP_GLOBAL);
	fp_load_root(init_mm.pgd, 0, 0);
	clear_range(&early);
	flush_cache_vmap_early(early.start, early.start + early.size);
	fp_promise(NULL);
	fp_enter_user(init_mm.pgd);
	fp_leave_user();
	fp_load_root(NULL, 0, FP_FLUSH);
#endif
}

#ifdef CONFIG_ARCH_WANT_BATCHED_UNMAP_TLB_FLUSH
static void batch_page(struct arch_tlbflush_unmap_batch *batch, struct mm_struct *space,
		       unsigned long va)
{
	bool defer = arch_tlbbatch_should_defer(space);

	clear_pte(space, va);
	if (defer)
		fp_batch_page(batch, space, va);
	else
		flush_tlb_page(&(struct vm_area_struct){.vm_mm = space}, va);
}

/* Reclaim has one flush for pages of several mms. */
static void reclaim(const struct caller *caller)
{
	struct arch_tlbflush_unmap_batch batch = {};

	batch_page(&batch, &mm, caller->start);
	batch_page(&batch, &other_mm, HEAP);
	arch_tlbbatch_flush(&batch);
	fp_promise(NULL);
}

/* Whoever finds the PTE gone before reclaim has flushed must do so in its place. */
static void flush_for_reclaim(const struct caller *caller)
{
	struct arch_tlbflush_unmap_batch batch = {};

	batch_page(&batch, &mm, caller->start);
#if FP_BEFORE(6, 17)
	arch_flush_tlb_batched_pending(&mm);
#else
	flush_tlb_mm(&mm);
#endif
	fp_promise(mm.pgd);
}
#endif

#ifdef CONFIG_HUGETLB_PAGE
static struct hstate hstate;

FP_REPLACES(hstate_vma) static struct hstate *only_hstate(void)
{
	return &hstate;
}

static void move_huge(const struct caller *caller)
{
	static struct vm_area_struct huge = {.vm_mm = &mm, .vm_flags = VM_HUGETLB};

	clear_range(caller);
	flush_tlb_range(&huge, caller->start, caller->start + caller->size);
	fp_promise(mm.pgd);
}

static void clear_huge(const struct caller *caller)
{
	clear_range(caller);
	flush_pmd_tlb_range(&vma, caller->start, caller->start + caller->size);
	fp_promise(mm.pgd);
}
#endif

static const struct caller callers[] = {
	{"page", unmap_page, AREA + PAGE_SIZE, PAGE_SIZE, RACE_ALL},
	{"table", unmap_table, AREA + PAGE_SIZE, PAGE_SIZE, RACE_FLUSH},
	{"fork", protect_for_fork, AREA + PAGE_SIZE, PAGE_SIZE, RACE_FLUSH},
	{"nested", unmap_nested, AREA + PAGE_SIZE, PAGE_SIZE},
	{"pages", unmap_range, AREA + PAGE_SIZE, 2 * PAGE_SIZE},
	{"range", move_range, AREA + PAGE_SIZE, 3 * PAGE_SIZE},
	{"long-range", move_range, AREA + PAGE_SIZE, 65 * PAGE_SIZE},
	{"kernel-page", unmap_kernel, VMALLOC + PAGE_SIZE, PAGE_SIZE},
	{"kernel-pages", unmap_kernel, VMALLOC + PAGE_SIZE, 2 * PAGE_SIZE},
	{"kernel-long-range", unmap_kernel, VMALLOC + PAGE_SIZE, 65 * PAGE_SIZE},
	{"kernel-object", protect_object, VMALLOC + PAGE_SIZE, 2 * PAGE_SIZE},
	{"everything", set_memory, VMALLOC + PAGE_SIZE, PAGE_SIZE},
#ifdef CONFIG_HUGETLB_PAGE
	{"huge-unmap", unmap_range, AREA, 2 * PMD_SIZE, RACE_NONE, PMD_SIZE},
	{"huge-clear", clear_huge, AREA, 2 * PMD_SIZE, RACE_NONE, PMD_SIZE},
	{"huge-move", move_huge, AREA, 2 * PMD_SIZE, RACE_NONE, PMD_SIZE},
	{"napot-move", move_huge, AREA, 16 * PAGE_SIZE, RACE_NONE, 16 * PAGE_SIZE},
#endif
#ifdef CONFIG_ARCH_WANT_BATCHED_UNMAP_TLB_FLUSH
	{"batch", reclaim, AREA + PAGE_SIZE, PAGE_SIZE, RACE_FLUSH},
	{"batch-of-another", flush_for_reclaim, AREA + PAGE_SIZE, PAGE_SIZE},
#endif
#if MOVES
	{"moving", unmap_moving, AREA + PAGE_SIZE, PAGE_SIZE},
#endif
};
static const struct caller unmap_heap = {"heap", unmap_page, HEAP, PAGE_SIZE};

static void map_pages(const struct caller *caller)
{
	void *page = fp_alloc_page("page");

#if OWN_FREEING
	if (frees_as_tree_does)
		fp_link_table(&mm, AREA);
#endif
	fp_map(mm.pgd, AREA, NULL, 0);
	for_each_mapped(va, caller)
		fp_map(owner(va)->pgd, va, page,
		       FP_READ | FP_WRITE | (owner(va) == &init_mm ? FP_GLOBAL : 0));
#ifdef CONFIG_HUGETLB_PAGE
	hstate.order = caller->huge_size ? get_order(caller->huge_size) : 0;
#endif
}
