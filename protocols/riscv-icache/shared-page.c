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

#if !FP_TREE
#error this scenario needs --tree
#endif

static struct {
	struct mm_struct mm;
	cpumask_t harts;
} spaces[FP_CPUS];
static fp_pte_t *slots[FP_CPUS];
static void *text;

void fp_setup(void)
{
	boot(NULL, NULL);
	text = fp_alloc_page("text");
	for (unsigned int cpu = 0; cpu < FP_CPUS; cpu++) {
		struct mm_struct *mm = fp_task_on(cpu)->active_mm = &spaces[cpu].mm;

		mm->pgd = fp_alloc_table("root");
		slots[cpu] = fp_map(mm->pgd, 0x1000, NULL, 0);
		cpumask_set_cpu(cpu, mm_cpumask(mm));
	}
	fp_write_code(text);
	fp_promise(NULL);
}

void fp_main(unsigned int cpu)
{
	struct mm_struct *mm = &spaces[cpu].mm;

	fp_load_root(mm->pgd, 0, 0);
	set_pte_at(mm, 0x1000, (pte_t *)slots[cpu], __pte(fp_pte(text, FP_READ | FP_EXEC)));
	fp_enter_user(mm->pgd);
}
