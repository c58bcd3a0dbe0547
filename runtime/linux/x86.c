/* An x86 machine with 4 levels of tables, no hypervisor, and no flaw that Linux mitigates. */

#define DIRECT_MAP __PAGE_OFFSET_BASE_L4

FP_LINK("arch/x86/events/core.c arch/x86/kernel/cpu/bugs.c arch/x86/kernel/cpu/common.c "
	"arch/x86/kernel/head64.c arch/x86/kernel/irq.c arch/x86/kernel/paravirt.c "
	"arch/x86/mm/init.c arch/x86/mm/tlb.c");

LINKER_SYMBOL(init_top_pgt, 0);

FP_GHOST FP_PER_CPU unsigned long fp_register_gs_base, fp_register_cr4, fp_register_efer;
struct cpuinfo_x86 boot_cpu_data = {.x86_phys_bits = 46};
DEFINE_PER_CPU(unsigned long, this_cpu_off);
DEFINE_PER_CPU(cpumask_var_t, cpu_sibling_map);
#if FP_BEFORE(6, 2) || !FP_BEFORE(6, 15)
#define HOT(name) name
DEFINE_PER_CPU(struct task_struct *, current_task);
DEFINE_PER_CPU(int, cpu_number);
#else
#define HOT(name) pcpu_hot.name
DEFINE_PER_CPU_ALIGNED(struct pcpu_hot, pcpu_hot);
#endif

#ifdef CONFIG_BROADCAST_TLB_FLUSH
/* Hardware takes more pages at once, which only makes a loop over them rarer. */
u16 invlpgb_count_max = 8;
#endif

/* User mode has no root of its own here. */
FP_REPLACES(__pti_set_user_pgtbl) static pgd_t set_one_root(pgd_t *slot, pgd_t entry)
{
	return entry;
}

bool fp_has_feature(unsigned int feature)
{
	return boot_cpu_data.x86_capability[feature / 32] >> feature % 32 & 1;
}

static void offer(unsigned int feature, bool has)
{
	boot_cpu_data.x86_capability[feature / 32] |= has << feature % 32;
}

static void describe_machine(unsigned int hardware)
{
	offer(X86_FEATURE_ALWAYS, true);
	offer(X86_FEATURE_PGE, true);
	offer(X86_FEATURE_NX, true);
	offer(X86_FEATURE_POPCNT, true);
	offer(X86_FEATURE_PCID, hardware & FP_HAS_ASIDS);
	offer(X86_FEATURE_INVPCID, hardware & FP_HAS_INVPCID);
	offer(X86_FEATURE_PTI, hardware & FP_HAS_PTI);
#ifdef CONFIG_BROADCAST_TLB_FLUSH
	offer(X86_FEATURE_INVLPGB, hardware & FP_HAS_INVLPGB);
#endif
#ifdef X86_FEATURE_INVPCID_SINGLE
	offer(X86_FEATURE_INVPCID_SINGLE, hardware & FP_HAS_ASIDS && hardware & FP_HAS_INVPCID);
#endif
}

static void describe_cpu(unsigned int cpu, unsigned int hardware)
{
	ON(cpu, fp_register_gs_base) = per_cpu(this_cpu_off, cpu) = FP_PER_CPU_OFFSET(cpu);
	ON(cpu, fp_register_cr4) = X86_CR4_PGE | (hardware & FP_HAS_ASIDS ? X86_CR4_PCIDE : 0);
	ON(cpu, fp_register_efer) = hardware & FP_HAS_TCE ? BIT(15) : 0;
	per_cpu(HOT(cpu_number), cpu) = cpu;
#ifdef CONFIG_CPUMASK_OFFSTACK
	per_cpu(cpu_sibling_map, cpu) = allocate(sizeof(struct cpumask), __GFP_ZERO);
#endif
}

static struct cpumask *siblings_of(unsigned int cpu)
{
	return per_cpu(cpu_sibling_map, cpu);
}

static void start_cpu(void *unused)
{
	cr4_init_shadow();
	load_cr3(init_mm.pgd);
	initialize_tlbstate_and_flush();
}

static void start_asids(void)
{
}

static void load_task(unsigned int cpu, struct task_struct *task)
{
	per_cpu(HOT(current_task), cpu) = task;
}

static void finish_switch(void)
{
}
