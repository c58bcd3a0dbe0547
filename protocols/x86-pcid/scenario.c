// flushproof: --arch x86 --cpus 2
/*
 * x86's context switch against its TLB flushes, with PCIDs, generations and lazy CPUs.
 *
 * CPUs switch between two mms, go lazy and leave, while pages and tables of one mm are unmapped.
 * Once a flush has returned, no CPU may use what it was for.
 *
 * Tables are freed after a grace period. Linux 6.12 on bare hardware frees most at once, and is
 * then violated. So a tree's own way to free one is a race of its own.
 */
#ifndef RCU
#define RCU 1 /* 0: a table is freed as soon as its flush returns */
#define OWN_FREEING FP_TREE
#endif

enum { NO_PCID = 1, NO_INVPCID = 2, PTI = 4 }; /* boot options, which only a tree has */

#include "kernel.c"

#if !FP_TREE
#define fp_batch_page arch_tlbbatch_add_pending
#endif

/* Bits, so that a plan can name several. IDLE is LAZY, and then leave_mm(). */
enum place { IN_MM = 1, IN_OTHER_MM = 2, LAZY = 4, IDLE = 8, ANYWHERE = 15 };
enum change {
	BY_PAGE = 1 << 0,
	BATCHED = 1 << 1,
	GATHERED = 1 << 2,	 /* from here on, two pages */
	GATHERED_TABLE = 1 << 3, /* from here on, their table too */
	BY_RANGE = 1 << 4,
	WHOLE_MM = 1 << 5,
	EXIT = 1 << 6,
	ANY_UNMAP = EXIT - 1,

	EMPTY_TABLE = 1 << 7,
	PROTECT = 1 << 8,
	KERNEL = 1 << 9,
	OWN_TABLE = 1 << 10,
};

/* Everything at once has too many states, so each run follows one of these. */
static const struct plan {
	const char *name;
	struct role {
		unsigned int starts, goes; /* where it may start, and then go any number of times */
		unsigned int flushes;
	} roles[2]; /* further CPUs go anywhere, and never flush */
	unsigned int kinds, options;
	bool crowded; /* CPU 0's PCIDs are all taken, and mm's is the next to go */
} plans[] = {
	/* Any unmap against any switches, by a CPU that runs the mm or not. */
	{"switches", {{IN_MM, ANYWHERE, 0}, {IN_MM | IN_OTHER_MM, 0, 1}}, ANY_UNMAP},
	/* PCIDs change hands. */
	{"crowded", {{IN_MM, ANYWHERE, 0}, {IN_OTHER_MM, 0, 1}}, BY_PAGE, .crowded = true},
	/* A CPU misses a generation: another's, or its own. */
	{"missed-other", {{IN_MM, ANYWHERE, 0}, {IN_OTHER_MM, 0, 2}}, BY_PAGE | GATHERED_TABLE},
	{"missed-own", {{IN_MM, ANYWHERE, 2}, {IDLE, 0, 0}}, ANY_UNMAP},
	/* Two flushes overlap, so generations arrive out of order. */
	{"overlap", {{IN_MM, 0, 1}, {IN_MM | LAZY, 0, 1}}, BY_PAGE | BATCHED | WHOLE_MM},
	{"overlap-switches",
	 {{IN_MM, IN_MM | IN_OTHER_MM | LAZY, 1}, {IN_OTHER_MM, 0, 1}},
	 BY_PAGE},
	/* Other changes. Nobody runs an mm that exits. */
	{"exit", {{LAZY, ANYWHERE & ~IN_MM, 0}, {LAZY, 0, 1}}, EXIT},
	{"other-changes", {{IN_MM, IN_MM | LAZY, 0}, {IN_MM, 0, 1}}, EMPTY_TABLE | PROTECT},
	/* Kernel mappings, and other hardware. */
	{"kernel", {{IN_MM, ANYWHERE, 0}, {IN_MM, 0, 1}}, KERNEL},
	{"no-pcid",
	 {{IN_MM, ANYWHERE, 0}, {IN_MM, 0, 1}},
	 BY_PAGE | GATHERED | KERNEL,
	 NO_PCID | NO_INVPCID},
	{"pti", {{IN_MM, ANYWHERE, 0}, {IN_MM, 0, 1}}, BY_PAGE | WHOLE_MM | KERNEL, PTI},
	{"pti-no-invpcid",
	 {{IN_MM, ANYWHERE, 0}, {IN_OTHER_MM, 0, 1}},
	 BY_PAGE | KERNEL,
	 PTI | NO_INVPCID},
#if OWN_FREEING
	{"own-freeing", {{IN_MM, ANYWHERE, 0}, {IN_MM | IN_OTHER_MM, 0, 1}}, OWN_TABLE},
#endif
};

/* Two pages under a table of their own. The long range is too long to flush page by page. */
enum { SHORT, LONG, EMPTY, VMALLOC, REGIONS };
static struct region {
	const unsigned long first, last;
	fp_pte_t *first_pte, *last_pte;
} regions[REGIONS] = {
	[SHORT] = {0x201000, 0x202000},
	[LONG] = {0x401000, 0x5ff000},
	[EMPTY] = {0x600000, 0x600000},
	[VMALLOC] = {0xffffc90000801000, 0xffffc90000802000},
};

static const struct plan *plan;
static struct mm_struct mm = FP_EMPTY_MM, other_mm = FP_EMPTY_MM;
static struct {
	struct mm_struct mm;
	cpumask_t room;
} crowd[TLB_NR_DYN_ASIDS - 1];
static struct vm_area_struct vma = {.vm_mm = &mm};
static DEFINE_PER_CPU(struct arch_tlbflush_unmap_batch, tlb_ubc);

static FP_GHOST unsigned int started, flushes_begun, flushes_done;

static unsigned int one_of(unsigned int bits)
{
	for (unsigned int skip = fp_choose(hweight32(bits)); skip; skip--)
		bits &= bits - 1;
	return bits & -bits;
}

/* To a task of `next`, or with NULL to a kernel thread. R24: the barrier is the scheduler's. */
static void context_switch(struct mm_struct *next)
{
	struct mm_struct *prev = current->active_mm;

	local_irq_disable();
	current->mm = next;
	current->active_mm = next ?: prev;
	smp_mb();
	if (next)
		switch_mm_irqs_off(prev, next, current);
	else
		enter_lazy_tlb(prev, current);
	local_irq_enable();
}

static void move(enum place to)
{
	context_switch(to == IN_MM ? &mm : to == IN_OTHER_MM ? &other_mm : NULL);
	if (to == IDLE) {
		local_irq_disable();
		leave_mm();
		local_irq_enable();
	}
}

static void clear_region(struct mm_struct *space, const struct region *region, bool both)
{
	fp_retire(space->pgd, region->first);
	WRITE_ONCE(*region->first_pte, 0);
	if (both) {
		fp_retire(space->pgd, region->last);
		WRITE_ONCE(*region->last_pte, 0);
	}
}

static void unmap_kernel(const struct region *region)
{
	clear_region(&init_mm, region, true);
	if (fp_choose(2))
		flush_tlb_kernel_range(region->first, region->last + PAGE_SIZE);
	else if (fp_choose(2))
		flush_tlb_kernel_range(region->first, region->first + 100 * PAGE_SIZE);
	else
		flush_tlb_all();
	fp_promise(NULL);
}

static void protect(const struct region *region)
{
	fp_pte_t old = *region->first_pte;
	fp_pte_t new = fp_choose(2) ? fp_pte(fp_pte_page(old), FP_READ) : *region->last_pte;

	fp_retire(mm.pgd, region->first);
	WRITE_ONCE(*region->first_pte, new);
	if (pte_needs_flush(__pte(old), __pte(new)))
		flush_tlb_page(&vma, region->first);
	fp_promise(mm.pgd);
}

static void flush_gathered(const struct region *region, enum change kind, bool unlinked)
{
	struct mmu_gather tlb = {.mm = &mm, .fullmm = kind == EXIT};

	__tlb_reset_range(&tlb);
	if (kind != EMPTY_TABLE) {
		tlb_flush_pte_range(&tlb, region->first, PAGE_SIZE);
		tlb_flush_pte_range(&tlb, region->last, PAGE_SIZE);
	}
	if (unlinked) {
		tlb_flush_pmd_range(&tlb, region->first, PAGE_SIZE);
		tlb.freed_tables = true;
	}
	tlb_flush_mmu_tlbonly(&tlb);
}

static void unmap(const struct region *region, enum change kind)
{
	bool both = kind >= GATHERED, unlink = kind >= GATHERED_TABLE;

	if (kind != EMPTY_TABLE)
		clear_region(&mm, region, both);
	if (unlink)
		WRITE_ONCE(*fp_slot(mm.pgd, 1, region->first), 0);

	switch (kind) {
	case BY_PAGE:
		flush_tlb_page(&vma, region->first);
		break;
	case BATCHED:
		fp_batch_page(raw_cpu_ptr(&tlb_ubc), &mm, region->first);
		arch_tlbbatch_flush(raw_cpu_ptr(&tlb_ubc));
		break;
	case BY_RANGE:
		flush_tlb_range(&vma, region->first, region->last + PAGE_SIZE);
		break;
	case WHOLE_MM:
		flush_tlb_mm(&mm);
		break;
	default:
		flush_gathered(region, kind, unlink);
	}
	fp_promise(mm.pgd);

	if (unlink) {
		if (RCU)
			synchronize_rcu();
		fp_free_page((void *)((unsigned long)region->first_pte & -PAGE_SIZE));
	}
}

static void change(void)
{
	enum change kind = one_of(plan->kinds);
	const struct region *region = &regions[flushes_begun++ ? LONG : SHORT];

	if (flushes_begun - flushes_done == 2)
		fp_cover("two flushes overlap");
	if (kind == KERNEL)
		unmap_kernel(&regions[VMALLOC]);
#if OWN_FREEING
	else if (kind == OWN_TABLE)
		fp_unlink_table(&mm, regions[EMPTY].first);
#endif
	else if (kind == PROTECT)
		protect(region);
	else
		unmap(kind == EMPTY_TABLE ? &regions[EMPTY] : region, kind);
	flushes_done++;
}

static void map(struct mm_struct *space, struct region *region, unsigned int rights)
{
	region->first_pte = fp_map(space->pgd, region->first, fp_alloc_page("a page"), rights);
	region->last_pte = fp_map(space->pgd, region->last, fp_alloc_page("a page"), rights);
}

static void create(struct mm_struct *space, const char *name)
{
	space->pgd = fp_alloc_table(name);
	init_new_context(NULL, space);
}

/* All roots share the kernel's table. */
static void create_user(struct mm_struct *space, const char *name)
{
	unsigned long kernel = regions[VMALLOC].first;

	create(space, name);
	*fp_slot(space->pgd, 1, kernel) = *fp_slot(init_mm.pgd, 1, kernel);
}

static void start_cpu(void)
{
	current->active_mm = &init_mm;
	boot_cpu();
	context_switch(&mm);
}

void fp_setup(void)
{
#ifdef PLAN
	_Static_assert(PLAN < ARRAY_SIZE(plans), "PLAN must be a row of plans[]");
	plan = &plans[PLAN];
#else
	plan = &plans[fp_choose(ARRAY_SIZE(plans))];
#endif
	fp_name_race(plan->name);
	boot(plan->options);
	if (!FP_TREE)
		create(&init_mm, "init_mm's root");
	map(&init_mm, &regions[VMALLOC], plan->options & PTI ? FP_READ : FP_READ | FP_GLOBAL);
	create_user(&mm, "mm's root");
	map(&mm, &regions[SHORT], FP_READ | FP_WRITE);
	map(&mm, &regions[LONG], FP_READ);
#if OWN_FREEING
	if (plan->kinds == OWN_TABLE)
		fp_link_table(&mm, regions[EMPTY].first);
#endif
	regions[EMPTY].first_pte = fp_map(mm.pgd, regions[EMPTY].first, NULL, 0);
	create_user(&other_mm, "other_mm's root");
	fp_map(other_mm.pgd, regions[SHORT].first, fp_alloc_page("other_mm's page"), FP_READ);

	start_cpu();
	/* Each leaves a later generation in its slot than the next owner has. */
	for (unsigned int i = 0; plan->crowded && i < ARRAY_SIZE(crowd); i++) {
		create_user(&crowd[i].mm, "a third mm's root");
		context_switch(&crowd[i].mm);
		flush_tlb_mm(&crowd[i].mm);
	}
}

static void resume(void)
{
	if (!current->mm)
		return;
	fp_load_user_asid();
	fp_enter_user(current->mm->pgd);
}

void fp_main(unsigned int cpu)
{
	struct role role = cpu < 2 ? plan->roles[cpu] : (struct role){IN_MM, ANYWHERE, 0};
	enum place start = one_of(role.starts);

	/* CPUs come up in turn. */
	fp_assume(started == cpu);
	if (cpu)
		start_cpu();
	move(start);
	started++;
	resume();

	cpu_relax();
	fp_assume(started == FP_CPUS);
	while ((role.goes || role.flushes) && fp_repeat()) {
		fp_leave_user();
		fp_load_kernel_asid();
		if (role.flushes && (!role.goes || fp_choose(2))) {
			role.flushes--;
			change();
		} else {
			move(one_of(role.goes));
			if (flushes_done && current->mm == &mm)
				fp_cover("a CPU switches to the mm after a flush");
			if (flushes_begun > flushes_done && !current->mm)
				fp_cover("a CPU goes lazy during a flush");
		}
		resume();
	}
}
