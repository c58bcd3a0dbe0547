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
#include "rivals.h"

static const struct operation *operation;
static void (*rival)(unsigned int cpu);
static void (*second_operation)(void);
static bool may_move;

static unsigned int choose_hardware(void)
{
	if (IS_ENABLED(CONFIG_ARM64))
		return fp_assume(fp_race("asid")), FP_HAS_ASIDS;
	if (IS_ENABLED(CONFIG_X86)) {
		if (fp_race("pcid"))
			return FP_HAS_ASIDS | FP_HAS_INVPCID;
		return fp_assume(fp_race("no-pcid")), 0;
	}
	if (fp_race("asid-ipi"))
		return FP_HAS_ASIDS;
	if (fp_race("asid-sbi"))
		return FP_HAS_ASIDS | FP_HAS_SBI;
	if (fp_race("no-asid-ipi"))
		return 0;
	return fp_assume(fp_race("no-asid-sbi")), FP_HAS_SBI;
}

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
	fp_leave_user();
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

void fp_setup(void)
{
	unsigned int hardware = choose_hardware();

	fp_boot(hardware);
	fp_boot_mm();
	start_processes();
	for (operation = operations; !fp_race(operation->name); operation++)
		fp_assume(operation + 1 < operations + ARRAY_SIZE(operations));
	operation->prepare();
	vma = vma_lookup(mm, AREA);
	pte_lock = pte_lockptr(mm, pmd_off(mm, AREA));
	pmd_table_lock = pmd_lockptr(mm, pmd_off(mm, AREA));
	page = page_at(AREA);
	choose_rival(hardware);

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
