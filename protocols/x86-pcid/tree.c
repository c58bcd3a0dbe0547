/* With --tree, this takes the place of kernel.c. */
/* Linux has that name too. */
#pragma push_macro("RCU")
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wfinal-macro" /* -D RCU keeps its effect */
#undef RCU
#pragma clang diagnostic pop
#include <flushproof/linux.h>
#pragma pop_macro("RCU")
#include <linux/mmu_context.h>

#include <flushproof/entry.h>

FP_LINK("arch/x86/mm/pgtable.c mm/folio.c mm/huge_memory.c mm/mm_init.c mm/mmu_gather.c "
	"mm/swap.c");

#if FP_BEFORE(6, 9)
#define leave_mm() leave_mm(smp_processor_id())
#endif

static void boot(unsigned int options)
{
	fp_boot((options & NO_PCID ? 0 : FP_HAS_ASIDS) |
		(options & NO_INVPCID ? 0 : FP_HAS_INVPCID) | (options & PTI ? FP_HAS_PTI : 0));
}

static void boot_cpu(void)
{
}

#ifdef PRUNE_SIBLINGS
/* x86-shootdown's patch, around the tree's own function. A CPU never drops itself. */
FP_REPLACES(flush_tlb_multi)
static void flush_fewer(const struct cpumask *cpus, const struct flush_tlb_info *info)
{
	unsigned int own = raw_smp_processor_id(), cpu;
	bool coin = fp_choose(2);
	struct cpumask fewer;

	cpumask_copy(&fewer, cpus);
	for_each_cpu(cpu, &fewer) {
		const struct cpumask *siblings = topology_sibling_cpumask(cpu);
		unsigned int dropped = coin ? cpumask_next(cpu, siblings) : cpu;

		if (cpumask_weight(siblings) > 1 && cpumask_subset(siblings, &fewer) &&
		    dropped < nr_cpu_ids && dropped != own)
			cpumask_clear_cpu(dropped, &fewer);
	}
	flush_tlb_multi(&fewer, info);
}
#endif
