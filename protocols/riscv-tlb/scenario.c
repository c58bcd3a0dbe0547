// flushproof: --arch riscv --cpus 2
/*
 * RISC-V's TLB shootdown, with and without ASIDs, by IPI and through firmware.
 *
 * Harts switch between two mms any number of times. Meanwhile any hart, whichever mm it runs,
 * changes the tables in one of the ways in callers.h. Once the flush has returned, no hart may use
 * the old translations, or walk a table that was freed.
 *
 * Linux 6.12 has two short windows in which a switching hart's walker can reach a freed table. A
 * tree's own way to free one is a race of its own. kernel.c has them only if WINDOWS is 1.
 */
#ifndef WINDOWS
#define WINDOWS 0
#define OWN_FREEING FP_TREE
#else
#define OWN_FREEING (FP_TREE && WINDOWS)
#endif
#ifndef MOVES
#define MOVES                  \
	(FP_TREE && !FP_SOLVER \
		 ? 2           \
		 : 0) /* how often a flushing kernel thread may move to another hart */
#endif

#include <flushproof/core.h>

/* Set-up tries both values of each, unless -D ASID or -D SBI gives one. */
static FP_GHOST _Bool use_asids, use_sbi;

#include "kernel.c"

#if !FP_TREE
struct mm_struct init_mm;
#endif
static struct mm_struct mm = FP_EMPTY_MM, other_mm = FP_EMPTY_MM;

#include "callers.h"

/* Ghosts, as a lock would add barriers. */
static FP_GHOST const struct caller *next_caller, *last_caller;
static FP_GHOST enum races races;
static FP_GHOST unsigned int switching, flushing, brief_processes;
static FP_GHOST bool flushed;
/* If set-up chooses who is first to change the tables, what only that hart touches is private. */
static FP_GHOST unsigned int first_flusher = FP_CPUS;

/* R24: the barrier is the scheduler's, and none is sure to follow. */
static void context_switch(struct mm_struct *next)
{
#if FP_TREE
	static struct task_struct task;
#else
	struct task_struct task = {.mm = next, .active_mm = next};
#endif

	/* A kernel thread may come between. It borrows the mm, and so next may be the same. */
	current->mm = NULL;
	local_irq_disable();
	smp_mb();
	switch_mm(current->active_mm, next, &task);
	current->mm = current->active_mm = next;
	local_irq_enable();
}

/* Every root shares the kernel's table, and has its own page at one and the same address. */
static void create_mm(struct mm_struct *new, const char *name)
{
	new->pgd = fp_alloc_table(name);
	*fp_slot(new->pgd, 1, VMALLOC) = *fp_slot(init_mm.pgd, 1, VMALLOC);
	fp_map(new->pgd, HEAP, fp_alloc_page("heap"), FP_READ | FP_WRITE);
	init_new_context(NULL, new);
}

/* Only a tree has ASIDs that run out. */
#if defined(NUM_ASIDS) && (!defined(ASID) || ASID)
#define ROLLOVER 1
#else
#define ROLLOVER 0
#define NUM_ASIDS 0
#endif

static struct mm_struct even_mm = FP_EMPTY_MM, odd_mm = FP_EMPTY_MM;

static void run_brief_processes(unsigned int count)
{
	for (; count; count--) {
		struct mm_struct *brief = count % 2 ? &odd_mm : &even_mm;

		/* Between two rollovers mm may run, and so renew its ASID. */
		if (count == NUM_ASIDS - 1 && fp_choose(2))
			context_switch(&mm);
		cpumask_clear(mm_cpumask(brief));
		init_new_context(NULL, brief);
		context_switch(brief);
		fp_enter_user(brief->pgd);
		fp_leave_user();
	}
}

/* Either one rollover races with all else, or there are two, and harts take turns. */
static void plan_rollovers(void)
{
	create_mm(&even_mm, "even_mm's root");
	create_mm(&odd_mm, "odd_mm's root");
	last_caller = NULL;
	if (fp_choose(2)) {
		fp_name_race("rollovers");
		races = RACE_NONE;
		brief_processes = 2 * (NUM_ASIDS - 1);
		return;
	}
	fp_name_race("rollover");
	/* Use up every ASID. A rollover hands out the lowest first, so those go to our two. */
	context_switch(&mm);
	context_switch(&other_mm);
	run_brief_processes(NUM_ASIDS - 3);
	context_switch(&other_mm);
	brief_processes = 1;
}

static bool rollovers_wanted(void)
{
#ifndef SBI
	/* One of the two will do, and firmware can cut in wherever an IPI can. */
	if (!use_sbi && !frees_as_tree_does)
		return false;
#endif
	/* Freeing a table after a rollover is the second window. */
	return use_asids && (next_caller->change == unmap_page || frees_as_tree_does ||
			     (WINDOWS && next_caller->change == unmap_table));
}

void fp_setup(void)
{
#if OWN_FREEING && !defined(CALLER)
	frees_as_tree_does = fp_choose(2);
#endif
#ifdef ASID
	use_asids = ASID;
#else
	use_asids = fp_choose(2);
#endif
#ifdef SBI
	use_sbi = SBI;
#else
	use_sbi = fp_choose(2);
#endif
	boot();
	if (!FP_TREE)
		init_mm.pgd = fp_alloc_table("init_mm's root");
	fp_map(init_mm.pgd, VMALLOC, NULL, 0);
	for (unsigned int cpu = 0; cpu < FP_CPUS; cpu++)
		fp_task_on(cpu)->active_mm = &init_mm;
	remap_early();
	create_mm(&mm, "mm's root");
	create_mm(&other_mm, "other_mm's root");

#ifdef CALLER
	_Static_assert(CALLER < ARRAY_SIZE(callers), "CALLER must be a row of callers[]");
	next_caller = &callers[CALLER];
#elif OWN_FREEING
	next_caller = frees_as_tree_does ? &own_freeing : &callers[fp_choose(ARRAY_SIZE(callers))];
#else
	next_caller = &callers[fp_choose(ARRAY_SIZE(callers))];
#endif
	fp_name_race(next_caller->name);
	races = next_caller->races;
	/* A second unmap shows whether a race has left mm_cpumask wrong. */
	last_caller = races == RACE_NONE ? NULL : &unmap_heap;
	map_pages(next_caller);
	if (ROLLOVER && rollovers_wanted() && fp_choose(2))
		plan_rollovers();
	if (frees_as_tree_does)
		first_flusher = fp_choose(FP_CPUS);
}

static void return_to_user(struct mm_struct *running)
{
	if (running)
		fp_enter_user(running->pgd);
	if (flushed && running == &mm)
		fp_cover("a hart enters user mode after a flush");
}

static void change_tables(struct mm_struct *running)
{
	const struct caller *caller = next_caller;

	next_caller = NULL;
	flushing++;
	fp_leave_user();

	caller->change(caller);

	return_to_user(running);
	flushing--;
	next_caller = last_caller;
	last_caller = NULL;
	races = RACE_NONE;
	flushed = true;
}

static struct mm_struct *run_next(struct mm_struct *next, unsigned int brief_first)
{
	switching++;
	brief_processes -= brief_first;
	fp_leave_user();

	run_brief_processes(brief_first);
	context_switch(next);

	return_to_user(next);
	switching--;
	return next;
}

static bool may_change_tables(unsigned int cpu)
{
	return next_caller && (!switching || races != RACE_NONE) &&
	       (!FP_TREE || first_flusher == FP_CPUS || first_flusher == cpu || flushed);
}

static bool may_switch(void)
{
	return (!flushing || races != RACE_NONE) && (!switching || races == RACE_ALL);
}

void fp_main(unsigned int cpu)
{
	enum { RUN_MM, RUN_OTHER, CHANGE_TABLES, ROLL_OVER };
	struct mm_struct *running = NULL;

	for (;;) {
		unsigned int action = fp_choose(ROLLOVER ? 4 : 3);

		if (action == CHANGE_TABLES) {
			if (may_change_tables(cpu))
				change_tables(running);
		} else if (ROLLOVER && action == ROLL_OVER) {
			if (brief_processes && !flushed && may_switch()) {
				running = run_next(&other_mm, brief_processes);
				fp_cover("ASIDs run out");
			}
		} else if (may_switch()) {
			running = run_next(action == RUN_MM ? &mm : &other_mm, 0);
		}
	}
}
