/*
 * x86's TLB shootdown without PCIDs, under Linux's names.
 *
 * The initiator flushes its own TLB, interrupts the other CPUs in mm_cpumask, and waits for them.
 */
#include <flushproof.h>

struct mm_struct {
	void *pgd;
	cpumask_t mm_cpumask;
};

#define mm_cpumask(mm) (&(mm)->mm_cpumask)

static DEFINE_PER_CPU(struct mm_struct *, loaded_mm);

/* The threads of each CPU's core, itself included, and the most that any core has. */
static cpumask_t cpu_sibling_map[NR_CPUS];
static unsigned int smp_num_siblings;

/* Without PCIDs, loading CR3 flushes. */
static void load_mm(struct mm_struct *mm)
{
	this_cpu_write(loaded_mm, mm);
	fp_load_root(mm ? mm->pgd : NULL, 0, FP_FLUSH);
}

static void switch_mm(struct mm_struct *next)
{
	cpumask_set_cpu(smp_processor_id(), mm_cpumask(next));
	load_mm(next);
}

static void leave_mm(struct mm_struct *prev)
{
	load_mm(NULL);
	cpumask_clear_cpu(smp_processor_id(), mm_cpumask(prev));
}

static void local_flush_tlb(void)
{
	fp_flush_tlb(0, FP_ALL, 0);
}

static void flush_tlb_func(void *mm)
{
	if (this_cpu_read(loaded_mm) == mm)
		local_flush_tlb();
}

static void native_flush_tlb_others(struct mm_struct *mm, bool freed_tables)
{
	smp_call_function_many(mm_cpumask(mm), flush_tlb_func, mm, true);
}

static void flush_tlb_mm(struct mm_struct *mm, bool freed_tables)
{
	preempt_disable();
	local_flush_tlb();
	native_flush_tlb_others(mm, freed_tables);
	preempt_enable();
}
