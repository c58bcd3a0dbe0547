// flushproof: --arch riscv --cpus 2
/*
 * With --tree: each hart runs an mm of its own, and maps one rewritten page executable.
 */
#define EXTRAS 0
#define ASID 0
#ifndef SBI
#define SBI 0
#endif

#include "kernel.c"

#ifndef PG_dcache_clean
#error this scenario needs --tree
#endif
#include "mapping.h"

static struct mm_struct mm[NR_CPUS];
static fp_pte_t *slots[NR_CPUS];
static void *text;

void fp_setup(void)
{
	unsigned int cpu;

	text = fp_alloc_page("text");
	for_each_possible_cpu(cpu) {
		mm[cpu].pgd = fp_alloc_table("root");
		slots[cpu] = fp_map(mm[cpu].pgd, 0x1000, NULL, 0);
		cpumask_set_cpu(cpu, mm_cpumask(&mm[cpu]));
		per_cpu(current_task, cpu).active_mm = &mm[cpu];
	}
	fp_write_code(text);
	fp_promise(NULL);
}

void fp_main(unsigned int cpu)
{
	fp_load_root(mm[cpu].pgd, 0, 0);
	set_pte_at(&mm[cpu], slots[cpu], fp_pte(text, FP_READ | FP_EXEC));
	fp_enter_user(mm[cpu].pgd);
}
