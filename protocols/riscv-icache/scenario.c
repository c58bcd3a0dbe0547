// flushproof: --arch riscv --cpus 2
/*
 * RISC-V's deferred icache flush, with the CPU number passed in (merged in 2021).
 *
 * Harts switch in and out of one mm any number of times. Any hart that runs it may rewrite its code
 * and flush, one at a time. Once the flush has returned, no hart may run the older code.
 */
#ifndef REWRITES
#define REWRITES 2 /* in all */
#endif
#ifndef ASID
#define ASID 0 /* 1: harts never leave mm_cpumask */
#endif
#ifndef SBI
#define SBI 0 /* 1: remote fences go through firmware */
#endif

#include "kernel.c"

static struct mm_struct mm = FP_EMPTY_MM, other_mm = FP_EMPTY_MM;
static void *text;

/* Ghosts, as a lock would add barriers. */
static FP_GHOST unsigned int rewrites;
static FP_GHOST bool rewriting, flushed;

static void plan_extra(void);

void fp_setup(void)
{
	text = fp_alloc_page("text");
	mm.pgd = fp_alloc_table("mm's root");
	other_mm.pgd = fp_alloc_table("other_mm's root");
	fp_map(mm.pgd, 0x1000, text, FP_READ | FP_EXEC);
	cpumask_setall(mm_cpumask(&other_mm));
	boot(&mm, &other_mm);
#if EXTRAS
	plan_extra();
#endif
}

/* R24: the barriers are the scheduler's. */
static void context_switch(struct mm_struct *prev, struct mm_struct *next)
{
	local_irq_disable();
	smp_mb();
	current->mm = current->active_mm = next;
	switch_mm(prev, next, current);
	smp_mb();
	local_irq_enable();
}

static void rewrite(void)
{
	fp_leave_user();
	fp_assume(!rewriting && rewrites < REWRITES);
	rewriting = true;
	rewrites++;

	fp_write_code(text);
	flush_icache_mm(&mm, false);
	fp_promise(mm.pgd);

	rewriting = false;
	flushed = true;
	fp_enter_user(mm.pgd);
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
	while (fp_repeat()) {
		context_switch(&other_mm, &mm);
		fp_enter_user(mm.pgd);
		if (flushed)
			fp_cover("a hart enters user mode after a flush");

		while (fp_repeat())
			rewrite();

		fp_leave_user();
		context_switch(&mm, &other_mm);
	}
}
