/*
 * RISC-V's deferred instruction-cache flush, under Linux's names.
 *
 * fence.i is local. So a flush interrupts only the harts that run the mm now, and leaves a stale
 * mark for the rest, which each acts on when it next switches in.
 */
#include <flushproof.h>

struct mm_struct {
	void *pgd;
	cpumask_t mm_cpumask;
	struct {
		unsigned long asid;
		cpumask_t icache_stale_mask;
	} context;
};

struct task_struct {
	struct mm_struct *mm;
	struct mm_struct *active_mm;
};

static DEFINE_PER_CPU(struct task_struct, current_task);
#define current FP_CURRENT(current_task)
#define mm_cpumask(mm) (&(mm)->mm_cpumask)

static void boot(struct mm_struct *first, struct mm_struct *second)
{
	first->context.asid = 1;
	second->context.asid = 2;
}

static void ipi_remote_fence_i(void *unused)
{
	fp_flush_icache(0);
}

static void flush_icache_mm(struct mm_struct *mm, bool local)
{
	cpumask_t *stale = &mm->context.icache_stale_mask;
	cpumask_t remote;
	unsigned int cpu;

	preempt_disable();
	cpumask_setall(stale);
	cpu = smp_processor_id();
	cpumask_clear_cpu(cpu, stale);
	fp_flush_icache(0);

	if (!cpumask_andnot(&remote, mm_cpumask(mm), cpumask_of(cpu)) || local)
		smp_mb();
	else if (SBI)
		fp_firmware_call(cpumask_bits(&remote)[0], ipi_remote_fence_i, NULL);
	else
		smp_call_function_many(&remote, ipi_remote_fence_i, NULL, true);
	preempt_enable();
}

/* The caller passes its own CPU number, which saves reading it again. */
static void flush_icache_deferred(struct mm_struct *mm, unsigned int cpu)
{
	cpumask_t *stale = &mm->context.icache_stale_mask;

	if (!cpumask_test_cpu(cpu, stale))
		return;
	cpumask_clear_cpu(cpu, stale);
	smp_mb();
	fp_flush_icache(0);
}

static void switch_mm(struct mm_struct *prev, struct mm_struct *next, struct task_struct *task)
{
	unsigned int cpu = smp_processor_id();

	/* With ASIDs the hart keeps entries of prev, so it must go on hearing of its flushes. */
	if (!ASID)
		cpumask_clear_cpu(cpu, mm_cpumask(prev));
	cpumask_set_cpu(cpu, mm_cpumask(next));
	fp_load_root(next->pgd, ASID ? next->context.asid : 0, ASID ? 0 : FP_FLUSH);
	flush_icache_deferred(next, cpu);
}
