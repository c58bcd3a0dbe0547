// flushproof: --cpus 2
/*
 * Linux's own operations on a real mm, against user mode, context switches, fast GUP and each
 * other.
 *
 * A race is named HARDWARE/OPERATION/RIVAL. CPU 0 does the operation, and CPU 1 is its rival.
 * Further CPUs run threads of the mm in user mode.
 */
#include "kernel.c"

#include "operations.h"

#include "large.h"
#include "rivals.h"

enum { BY_THREAD, BY_KERNEL_THREAD, BY_LAST_THREAD };

/* Where an operation is tried. */
enum {
	USUAL = 1,	 /* on all usual hardware, against every rival */
	FEATURES = 2,	 /* with each optional feature, against user mode */
	WITH_USER = 4,	 /* on the first hardware, against user mode */
	WITH_GUP = 8,	 /* there against fast GUP */
	WITH_WRITE = 16, /* there against a write */
};

static const struct operation {
	const char *name;
	void (*prepare)(void);
	void (*run)(void);
	unsigned int where;
	int by;
} operations[] = {
	{"munmap-page", map_one_page, unmap_page, USUAL | FEATURES},
	{"munmap-pages", map_pages, unmap_pages, USUAL | FEATURES},
	{"munmap-range", map_long_range, unmap_long_range, USUAL | FEATURES},
	{"munmap-table", map_own_table, unmap_page, USUAL | FEATURES},
	{"munmap-tables", map_own_tables, unmap_page, USUAL},
	{"dontneed", map_one_page, discard_page, USUAL},
	{"dontneed-table", map_whole_table, discard_table, USUAL},
	{"mprotect-read", map_one_page, forbid_writes, USUAL | FEATURES},
	{"mprotect-write", map_read_only, allow_writes, USUAL},
	{"mprotect-exec", map_new_code, allow_execution, USUAL},
	{"mremap-page", map_one_page, move_page, USUAL},
	{"mremap-table", map_whole_table, move_table, USUAL | FEATURES},
	{"fork", map_one_page, fork_process, USUAL | FEATURES},
	{"cow", map_shared_with_child, copy_on_write, USUAL | FEATURES},
	{"reclaim", map_freeable, reclaim, USUAL | FEATURES, BY_KERNEL_THREAD},
	{"exit", map_one_page, exit_process, USUAL, BY_LAST_THREAD},
#if defined(CONFIG_TRANSPARENT_HUGEPAGE) && !FP_BEFORE(6, 12) && FP_LEVELS > 2
	{"thp-zap", map_huge_page, discard_table, WITH_USER | WITH_GUP | FEATURES},
	{"thp-split", map_huge_page, split_huge_mapping, WITH_USER},
	{"thp-protect", map_huge_page, protect_huge_page, WITH_USER | WITH_GUP | FEATURES},
	{"pud-zap", map_gigantic_page, unmap_gigantic_page, WITH_USER | WITH_GUP},
	{"folio-zap", map_folio, discard_folio, WITH_USER},
	{"folio-protect", map_folio, protect_folio, WITH_USER},
#endif
	{"vunmap", map_in_kernel, unmap_in_kernel, WITH_USER | FEATURES},
	/* One old PTE is invalid, so Linux may skip its flush. */
	{"mprotect-open", map_beside_closed_page, protect_and_open, WITH_USER},
	{"mprotect-clean", map_clean, forbid_writes, WITH_WRITE},
	{"fork-clean", map_clean, fork_process, WITH_WRITE},
};

static const struct operation *operation;
static void (*rival)(unsigned int cpu);
static void (*second_operation)(void);
static bool may_move;

#define PCIDS (FP_HAS_ASIDS | FP_HAS_INVPCID)
#ifdef CONFIG_BROADCAST_TLB_FLUSH
#define HAS_BROADCASTS true
#else
#define HAS_BROADCASTS false
#endif

static const struct hardware {
	const char *name;
	unsigned int features;
	/* Which operations it gets. */
	unsigned int where;
} machines[] = {
#define FIRST (USUAL | WITH_USER | WITH_GUP | WITH_WRITE)
#if defined(CONFIG_ARM64)
	{"asid", FP_HAS_ASIDS, FIRST},
	{"range-ttl", FP_HAS_ASIDS | FP_HAS_RANGES | FP_HAS_TTL, FEATURES},
	{"kpti", FP_HAS_ASIDS | FP_HAS_RANGES | FP_HAS_PTI,
	 FEATURES *IS_ENABLED(CONFIG_UNMAP_KERNEL_AT_EL0)},
#elif defined(CONFIG_X86)
	{"pcid", PCIDS, FIRST},
	{"no-pcid", 0, USUAL},
	{"pti", PCIDS | FP_HAS_PTI, FEATURES},
	{"tce", PCIDS | FP_HAS_TCE, FEATURES},
	{"invlpgb", PCIDS | FP_HAS_INVLPGB | FP_HAS_TCE, FEATURES *HAS_BROADCASTS},
#else
	{"asid-ipi", FP_HAS_ASIDS, FIRST},
	{"asid-sbi", FP_HAS_ASIDS | FP_HAS_SBI, USUAL},
	{"no-asid-ipi", 0, USUAL},
	{"no-asid-sbi", FP_HAS_SBI, USUAL},
	{"svinval", FP_HAS_ASIDS | FP_HAS_SVINVAL, FEATURES},
#endif
};

/* Each row of the table names a part of the race. */
#define CHOOSE(row, table, is_offered)                                  \
	for (row = table; !((is_offered) && fp_race(row->name)); row++) \
	fp_assume(row + 1 < table + ARRAY_SIZE(table))

static void switch_here(void *task)
{
	fp_switch_to(task);
}

static void put_on(unsigned int cpu, struct task_struct *task)
{
	fp_on_cpu(cpu, switch_here, task);
}

static void start_processes(void)
{
	mm = mm_alloc();
	other_mm = mm_alloc();
	for (unsigned int cpu = 0; cpu < FP_CPUS; cpu++) {
		tasks[cpu][IN_MM] = fp_new_task(mm);
		tasks[cpu][IN_OTHER_MM] = fp_new_task(other_mm);
		tasks[cpu][LAZY] = fp_task_on(cpu);
	}
	/* It has a page of its own at the same address. */
	for (unsigned int cpu = 0; cpu < FP_CPUS; cpu++)
		put_on(cpu, tasks[cpu][IN_OTHER_MM]);
	map_area(PAGE_SIZE);
	for (unsigned int cpu = 0; cpu < FP_CPUS; cpu++)
		put_on(cpu, tasks[cpu][IN_MM]);
}

/* Short-lived processes take every ASID that is left, or on x86 every slot of CPU 1's. */
static void use_up_asids(void)
{
#ifdef CONFIG_X86
	unsigned int left = TLB_NR_DYN_ASIDS - 1;
#else
	unsigned int left = BIT(FP_ASID_BITS) - 3;
#endif
	while (left--)
		put_on(1, fp_new_task(mm_alloc()));
	/* An mm that exits is still loaded there. */
	if (operation->by == BY_LAST_THREAD)
		put_on(1, tasks[1][IN_MM]);
	newcomer = fp_new_task(mm_alloc());
}

static void do_second(unsigned int cpu)
{
	enter_kernel();
	second_operation();
	return_to_user();
}

static bool races_with(const char *name, void (*other)(void))
{
	second_operation = other;
	return fp_race(name);
}

/* Linux's locks let these overlap. */
static bool choose_second_operation(void)
{
	if (operation->run == discard_page)
		return races_with("dontneed", discard_page);
	if (operation->run == reclaim) {
		return races_with("munmap", unmap_page) || races_with("mprotect", forbid_writes) ||
		       races_with("mremap", move_page);
	}
	if (operation->run != allow_execution || !races_with("child", allow_execution))
		return false;
	put_on(1, fp_new_task(dup_mm(current, mm)));
	return true;
}

static void choose_rival(unsigned int hardware)
{
	bool has_threads = operation->by != BY_LAST_THREAD;

	if (fp_race(has_threads ? "user" : "lazy")) {
		rival = stay;
	} else if (FP_CPUS == 1) {
		fp_assume(false);
	} else if (fp_race("switch")) {
		rival = switch_freely;
	} else if (IS_ENABLED(CONFIG_X86) && operation->run == unmap_page &&
		   fp_race("switch-later")) {
		/* Now and then x86 takes the CPUs that have left out of mm_cpumask. */
		jiffies += 10 * HZ;
		rival = switch_freely;
	} else if (hardware & FP_HAS_ASIDS && fp_race("rollover")) {
		rival = roll_over;
		use_up_asids();
	} else if (has_threads && fp_race("gup")) {
		rival = pin_page;
	} else if ((operation->run == forbid_writes || operation->run == reclaim) &&
		   fp_race("move")) {
		rival = stay;
		may_move = true;
	} else {
		rival = do_second;
		fp_assume(choose_second_operation());
	}
}

/* The mm gets its global ASID now. A CPU takes that on at its next switch or flush. */
static void choose_broadcast_rival(void)
{
#ifdef CONFIG_BROADCAST_TLB_FLUSH
	use_global_asid(mm);
	if (operation->run == unmap_page && fp_race("new-asid")) {
		rival = switch_freely;
		return;
	}
	flush_tlb_mm(mm);
#endif
	rival = operation->run == unmap_page && fp_race("switch") ? switch_freely : stay;
	fp_assume(rival != stay || fp_race("user"));
}

static void choose_one_of(unsigned int where)
{
	if (where & (WITH_USER | FEATURES) && fp_race("user")) {
		rival = stay;
	} else if (FP_CPUS > 1 && where & WITH_GUP && fp_race("gup")) {
		rival = pin_page;
		pin_flags = FOLL_WRITE;
	} else {
		fp_assume(FP_CPUS > 1 && where & WITH_WRITE && fp_race("write"));
		rival = FP_CPUS > 1 ? write_page : stay;
	}
}

static void name_things(void)
{
	vma = vma_lookup(mm, AREA);
	page = page_at(AREA);
	if (pud_leaf(*pud_at(AREA)))
		return;
	pmd_table_lock = pmd_lockptr(mm, pmd_off(mm, AREA));
	if (!pmd_leaf(*pmd_off(mm, AREA)))
		pte_lock = pte_lockptr(mm, pmd_off(mm, AREA));
}

void fp_setup(void)
{
	const struct hardware *machine;

	CHOOSE(machine, machines, machine->where);
	fp_boot(machine->features);
	fp_boot_mm();
	start_processes();
	CHOOSE(operation, operations, operation->where & machine->where);
	operation->prepare();
	name_things();
	if (operation->where & machine->where & USUAL)
		choose_rival(machine->features);
	else if (machine->features & FP_HAS_INVLPGB)
		choose_broadcast_rival();
	else
		choose_one_of(operation->where & machine->where);

	if (operation->by == BY_KERNEL_THREAD) {
		put_on(0, tasks[0][IN_OTHER_MM]);
		put_on(0, tasks[0][LAZY]);
	}
	for (unsigned int cpu = 1; operation->by == BY_LAST_THREAD && cpu < FP_CPUS; cpu++) {
		put_on(cpu, tasks[cpu][LAZY]);
		tasks[cpu][IN_MM] = NULL;
	}
}

void fp_main(unsigned int cpu)
{
	if (cpu == 0) {
		if (may_move)
			fp_begin_moving();
		operation->run();
		if (may_move)
			fp_end_moving();
		if (operation->by == BY_LAST_THREAD)
			fp_switch_to(tasks[0][IN_OTHER_MM]);
	}
	return_to_user();
	if (cpu == 1)
		rival(cpu);
}
