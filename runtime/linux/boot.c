/* The state that a kernel is in once it has booted. */
#include <linux/rmap.h>
#include <linux/sched/task.h>

FP_LINK("kernel/cpu.c lib/bitmap.c lib/find_bit.c lib/hweight.c mm/init-mm.c");

FP_DIRECT_MAP(DIRECT_MAP);

/* Traces name each struct page by this. */
static struct page *first_page;

unsigned long __per_cpu_offset[NR_CPUS];
#ifndef nr_cpu_ids
unsigned int nr_cpu_ids = FP_CPUS;
#endif

void fp_on_cpu(unsigned int cpu, void (*fn)(void *), void *arg)
{
	unsigned long flags;

	if (cpu) {
		fp_builtin_send_ipi(cpu, fn, arg, FP_CALL_AWAITED);
		return fp_builtin_await_calls(FP_LEVEL_IPI);
	}
	local_irq_save(flags);
	fn(arg);
	local_irq_restore(flags);
}

void fp_boot(unsigned int hardware)
{
	init_mm.pgd = fp_alloc_table("init_mm's root");
	features = hardware;
	describe_machine(hardware);
	for (unsigned int cpu = 0; cpu < FP_CPUS; cpu++) {
		struct task_struct *task = fp_new_task(NULL);

		__per_cpu_offset[cpu] = FP_PER_CPU_OFFSET(cpu);
		describe_cpu(cpu, hardware);
		task->active_mm = &init_mm;
		set_current(cpu, task);
		ON(cpu, idle) = fp_new_task(NULL);
		mmgrab(&init_mm);
	}
	for (unsigned int cpu = 0; cpu < FP_CPUS; cpu++) {
		set_cpu_possible(cpu, true);
		set_cpu_online(cpu, true);
		for (unsigned int other = 0; siblings_of(cpu) && other < FP_CPUS; other++) {
			if (fp_core(other) == fp_core(cpu))
				cpumask_set_cpu(other, siblings_of(cpu));
		}
	}
	first_page = pfn_to_page(PHYS_PFN(RAM));
	fp_builtin_add_memory(first_page, PHYS_PFN(RAM_SIZE) * sizeof(struct page));
	fp_builtin_add_memory(pfn_to_page(PHYS_PFN(LARGE_RAM)),
			      PHYS_PFN(LARGE_RAM_SIZE) * sizeof(struct page));
	for (unsigned int cpu = 0; cpu < FP_CPUS; cpu++)
		fp_on_cpu(cpu, start_cpu, NULL);
	start_asids();
}

extern unsigned long highest_memmap_pfn;

void fp_boot_mm(void)
{
	if (FP_LEVELS !=
	    2 + !mm_pmd_folded(&init_mm) + !mm_pud_folded(&init_mm) + !mm_p4d_folded(&init_mm))
		fp_refuse("FP_LEVELS is not the depth of this configuration's tables");
	for (unsigned int limit = 0; limit < RLIM_NLIMITS; limit++)
		process.rlim[limit].rlim_cur = RLIM_INFINITY;
	highest_memmap_pfn = PHYS_PFN(LARGE_RAM + LARGE_RAM_SIZE) - 1;
	maple_tree_init();
	anon_vma_init();
	mm_cache_init();
#if FP_BEFORE(6, 16)
	proc_caches_init();
#else
	void vma_state_init(void);

	vma_state_init();
#endif
}
