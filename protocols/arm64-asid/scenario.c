// flushproof: --arch arm64 --cpus 2
/*
 * arm64's ASID allocator, with no CPU number on its fast path (merged in 2020).
 *
 * Every CPU switches to any other mm, any number of times, with too few ASIDs for them all. No CPU
 * in user mode may be able to hit another mm's entry.
 */
#ifndef MMS
#define MMS 4 /* address spaces */
#endif
#ifndef ROLLOVERS
#define ROLLOVERS 1 /* at most */
#endif
#ifndef UNMAP
#define UNMAP 0 /* 1: once, a CPU unmaps the page of the mm that it runs, and flushes that ASID */
#endif
#if MMS < 2 || MMS > 8
#error MMS must be from 2 to 8
#endif

#include <flushproof.h>

/* The fewest that leave one free after a rollover. */
#define USABLE_ASIDS (FP_CPUS + 1)

static FP_GHOST unsigned int rollovers, mms_with_id;

static void begin_rollover(void)
{
	fp_assume(rollovers < ROLLOVERS);
	rollovers++;
	fp_cover("a rollover");
}

static atomic64_t *setting(atomic64_t *counter);

/* A rollover begins with the allocator's only atomic addition, which is to the generation. */
#if !FP_TREE
#define atomic64_add_return(...) (begin_rollover(), atomic64_add_return(__VA_ARGS__))
#define atomic64_add_return_relaxed(...) \
	(begin_rollover(), atomic64_add_return_relaxed(__VA_ARGS__))
#define atomic64_set(v, i) atomic64_set(setting(v), i)
#endif

#include "kernel.c"

#define VA 0x1000

static struct mm_struct mm[MMS];
static fp_pte_t *pte[MMS];
static FP_GHOST bool unmapped;

static void plan_extra(void);

void fp_setup(void)
{
	static const char *const roots[] = {"mm[0]'s root", "mm[1]'s root", "mm[2]'s root",
					    "mm[3]'s root", "mm[4]'s root", "mm[5]'s root",
					    "mm[6]'s root", "mm[7]'s root"};

	boot();
	for (unsigned int i = 0; i < MMS; i++) {
		mm[i].pgd = fp_alloc_table(roots[i]);
		pte[i] = fp_map(mm[i].pgd, VA, fp_alloc_page("page"), FP_READ | FP_WRITE);
	}
#if EXTRAS
	plan_extra();
#endif
}

/* The mms are all alike, so they may as well be numbered in the order of their first ids. */
static atomic64_t *setting(atomic64_t *counter)
{
	unsigned long index = (unsigned long)((char *)counter - (char *)mm) / sizeof(mm[0]);

	if (index < MMS && counter == &mm[index].context.id && index >= mms_with_id)
		fp_wlog(index == mms_with_id++);
	return counter;
}

/* Any mm but prev. */
static struct mm_struct *pick_next(struct mm_struct *prev)
{
	struct mm_struct *next = &mm[fp_choose(prev ? MMS - 1 : MMS)];

	return prev && next >= prev ? next + 1 : next;
}

/* R24: the barriers are the scheduler's. */
static void context_switch(struct mm_struct *prev, struct mm_struct *next)
{
	local_irq_disable();
	smp_mb();
	switch_mm(prev, next, NULL);
	smp_mb();
	local_irq_enable();
}

/* This fails if a CPU runs the mm under any ASID but its present one. */
static void unmap(struct mm_struct *running)
{
	unmapped = true;
	fp_retire(running->pgd, VA);
	WRITE_ONCE(*pte[running - mm], 0);
	flush_tlb_mm(running);
	fp_promise(running->pgd);
	fp_enter_user(running->pgd);
	fp_leave_user();
}

#if EXTRAS
#include "extras.h"
#endif

void fp_main(unsigned int cpu)
{
	struct mm_struct *prev = NULL;

#if EXTRAS
	if (extra)
		return run_extra(cpu);
#endif
	for (;;) {
		struct mm_struct *next = pick_next(prev);

		context_switch(prev, next);
		fp_enter_user(next->pgd);
		fp_leave_user();
		if (UNMAP && fp_choose(2) && !unmapped)
			unmap(next);
		prev = next;
	}
}
