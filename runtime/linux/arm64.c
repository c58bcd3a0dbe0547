/* An arm64 machine with LSE atomics, 48-bit addresses and no erratum. It has CnP if that is
 * assumed. */

#define DIRECT_MAP (PAGE_OFFSET - RAM)

FP_LINK("arch/arm64/mm/context.c");

LINKER_SYMBOL(swapper_pg_dir, 0);
LINKER_SYMBOL(reserved_pg_dir, 1);

FP_GHOST FP_PER_CPU unsigned long fp_register_sp_el0, fp_register_tpidr_el1;
FP_GHOST FP_PER_CPU unsigned long fp_register_tcr_el1 = TCR_T0SZ(48) | TCR_T1SZ(48) | TCR_A1;
s64 memstart_addr = RAM;
u64 kimage_voffset = DIRECT_MAP;
struct cpu_topology cpu_topology[NR_CPUS];
#if FP_BEFORE(6, 3)
DEFINE_STATIC_KEY_FALSE(gic_nonsecure_priorities);
DEFINE_PER_CPU(int, cpu_number);
#endif

FP_REPLACES(cpus_have_cap) bool fp_has_feature(unsigned int feature)
{
	if (feature == ARM64_HAS_CNP)
		return fp_assumed("smt-shared-hits");
	if (feature == ARM64_HAS_TLB_RANGE)
		return features & FP_HAS_RANGES;
	if (feature == ARM64_HAS_ARMv8_4_TTL)
		return features & FP_HAS_TTL;
	if (feature == ARM64_UNMAP_KERNEL_AT_EL0)
		return features & FP_HAS_PTI;
	return feature == ARM64_ALWAYS_BOOT || feature == ARM64_ALWAYS_SYSTEM ||
	       feature == ARM64_HAS_LSE_ATOMICS;
}

/* Hardware has 8 or 16, which only makes rollovers rarer. */
FP_REPLACES(get_cpu_asid_bits) static unsigned int few_asid_bits(void)
{
	return FP_ASID_BITS;
}

/*
 * A kernel that is built for KPTI keeps every other ASID back until its first rollover, even on a
 * machine without. The races count their ASIDs, so they begin as after that.
 */
FP_REPLACES(set_kpti_asid_bits) static void keep_odd_asids(unsigned long *map)
{
	for (unsigned int word = 0; word < BITS_TO_LONGS(BIT(FP_ASID_BITS)); word++) {
		if (features & FP_HAS_PTI)
			map[word] = 0xaaaaaaaaaaaaaaaa;
	}
}

static void describe_machine(unsigned int hardware)
{
	fp_alloc_table("the empty root");
}

static void describe_cpu(unsigned int cpu, unsigned int hardware)
{
	ON(cpu, fp_register_tpidr_el1) = FP_PER_CPU_OFFSET(cpu);
#if FP_BEFORE(6, 3)
	per_cpu(cpu_number, cpu) = cpu;
#endif
}

static struct cpumask *siblings_of(unsigned int cpu)
{
	return &cpu_topology[cpu].thread_sibling;
}

static void start_cpu(void *unused)
{
	cpu_set_reserved_ttbr0();
}

static void start_asids(void)
{
	int asids_init(void), asids_update_limit(void);

	asids_init();
	asids_update_limit();
}

static void load_task(unsigned int cpu, struct task_struct *task)
{
	ON(cpu, fp_register_sp_el0) = (unsigned long)task;
}

/* __switch_to() finishes the broadcasts of a task that may go on elsewhere. */
static void finish_switch(void)
{
	dsb(ish);
}

/* These are in cache.S. */
FP_REPLACES(dcache_clean_pou) static void clean_to_pou(unsigned long start, unsigned long end)
{
	for (unsigned long page = start & PAGE_MASK; page < end; page += PAGE_SIZE)
		fp_builtin_clean_code((void *)page);
	dsb(ish);
}

FP_REPLACES(caches_clean_inval_pou)
FP_REPLACES(icache_inval_pou) static void invalidate_to_pou(void)
{
	dsb(ish);
	fp_flush_icache(FP_BROADCAST);
	dsb(ish);
	isb();
}
