// flushproof: --arch x86 --cores 2,2
/*
 * x86's TLB shootdown, and the patch that flushed one SMT sibling only (rejected in 2012).
 *
 * Any set of CPUs runs the mm, and any of those unmaps a page, once. When its shootdown has
 * returned, no CPU may use the old translation.
 */
#ifndef SWITCH
#define SWITCH 0 /* 1: CPUs switch in and out of the mm any number of times */
#endif
#ifndef GUP
#define GUP 0 /* 1: the unmap may free the table, which CPUs walk in software with IRQs off */
#endif

#include "kernel.c"

#define VA 0x1000

static struct mm_struct mm;
static fp_pte_t *pte, *pmd;

static FP_GHOST bool chosen[NR_CPUS], started;
static FP_GHOST unsigned int still_loading;

static void find_siblings(unsigned int cpu)
{
	unsigned int other;

	for_each_possible_cpu(other) {
		if (fp_core(other) == fp_core(cpu))
			cpumask_set_cpu(other, &cpu_sibling_map[cpu]);
	}
	if (smp_num_siblings < cpumask_weight(&cpu_sibling_map[cpu]))
		smp_num_siblings = cpumask_weight(&cpu_sibling_map[cpu]);
}

void fp_setup(void)
{
	unsigned int cpu;

	mm.pgd = fp_alloc_table("mm's root");
	pte = fp_map(mm.pgd, VA, fp_alloc_page("page"), FP_READ | FP_WRITE);
	pmd = fp_slot(mm.pgd, 1, VA);

	for_each_possible_cpu(cpu) {
		find_siblings(cpu);
		if (!SWITCH && fp_choose(2)) {
			chosen[cpu] = true;
			still_loading++;
		}
	}
}

static void unmap(void)
{
	fp_pte_t *table = NULL;

	fp_assume(!started && !still_loading);
	started = true;

	fp_retire(mm.pgd, VA);
	WRITE_ONCE(*pte, 0);
	if (GUP && fp_choose(2)) {
		table = fp_pte_page(READ_ONCE(*pmd));
		WRITE_ONCE(*pmd, 0);
	}
	flush_tlb_mm(&mm, table != NULL);
	fp_promise(mm.pgd);
	if (table)
		fp_free_page(table);
}

/* R21: IRQs off holds up the shootdown, and so the freeing of the table. */
static void gup_fast(void)
{
	fp_pte_t *table;

	local_irq_disable();
	table = fp_pte_page(READ_ONCE(*pmd));
	if (table)
		(void)READ_ONCE(*fp_slot(table, 0, VA));
	local_irq_enable();
}

static void switch_in(void)
{
	local_irq_disable();
	switch_mm(&mm);
	if (!SWITCH)
		still_loading--;
	local_irq_enable();
}

static void switch_out(void)
{
	fp_leave_user();
	local_irq_disable();
	leave_mm(&mm);
	local_irq_enable();
}

static void run(void)
{
	fp_enter_user(mm.pgd);
	while (fp_repeat()) {
		bool walks = GUP && fp_choose(2);

		fp_leave_user();
		if (walks)
			gup_fast();
		else
			unmap();
		fp_enter_user(mm.pgd);
	}
}

void fp_main(unsigned int cpu)
{
	if (SWITCH) {
		while (fp_repeat()) {
			switch_in();
			run();
			switch_out();
		}
	} else if (chosen[cpu]) {
		switch_in();
		run();
	}
}
