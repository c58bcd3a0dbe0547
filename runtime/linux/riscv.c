/* A RISC-V machine with no erratum, and its firmware. */
#include <asm/sbi.h>

#define DIRECT_MAP \
	((FP_LEVELS == 5 ? PAGE_OFFSET_L5 : FP_LEVELS == 4 ? PAGE_OFFSET_L4 : PAGE_OFFSET_L3) - RAM)
#ifndef PAGE_OFFSET_L5
#define PAGE_OFFSET_L5 CONFIG_PAGE_OFFSET
#endif

FP_LINK("arch/riscv/mm/context.c arch/riscv/mm/init.c");
FP_NEVER_LINK("arch/riscv/kernel/sbi");

FP_GHOST FP_PER_CPU unsigned long fp_register_tp, fp_register_missing_asid_bits;
DEFINE_STATIC_KEY_FALSE(riscv_sbi_for_rfence);
unsigned long vmemmap_start_pfn = PHYS_PFN(RAM);
struct cpu_topology cpu_topology[NR_CPUS];

bool _pgtable_l4_enabled = FP_LEVELS >= 4, _pgtable_l5_enabled = FP_LEVELS >= 5;

bool fp_has_feature(unsigned long feature)
{
#if !FP_BEFORE(6, 2)
	if (feature == RISCV_ISA_EXT_SVINVAL)
		return features & FP_HAS_SVINVAL;
#endif
	return false;
}

FP_REPLACES(__riscv_isa_extension_available) static bool has_extension(void *map, unsigned int bit)
{
	return fp_has_feature(bit);
}

static void describe_machine(unsigned int hardware)
{
	satp_mode = FP_LEVELS == 5 ? SATP_MODE_57 : FP_LEVELS == 4 ? SATP_MODE_48 : SATP_MODE_39;
	phys_ram_base = RAM;
	/* They were variables, and have become functions. */
	if (__same_type(pgtable_l4_enabled, bool)) {
		*(bool *)&pgtable_l4_enabled = _pgtable_l4_enabled;
		*(bool *)&pgtable_l5_enabled = _pgtable_l5_enabled;
	}
	kernel_map.page_offset = DIRECT_MAP + RAM;
	kernel_map.va_pa_offset = kernel_map.va_kernel_pa_offset = DIRECT_MAP;
	kernel_map.virt_addr = KERNEL_LINK_ADDR;
	if (hardware & FP_HAS_SBI)
		static_branch_enable(&riscv_sbi_for_rfence);
}

static void describe_cpu(unsigned int cpu, unsigned int hardware)
{
	ON(cpu, fp_register_missing_asid_bits) = hardware & FP_HAS_ASIDS ? 16 - FP_ASID_BITS : 16;
}

static struct cpumask *siblings_of(unsigned int cpu)
{
	return &cpu_topology[cpu].thread_sibling;
}

static void start_cpu(void *unused)
{
}

static void start_asids(void)
{
	int asids_init(void);

	asids_init();
}

static void load_task(unsigned int cpu, struct task_struct *task)
{
	ON(cpu, fp_register_tp) = (unsigned long)task;
}

static void finish_switch(void)
{
}

/* Here copy_page() and clear_page() are macros. */
FP_REPLACES(copy_user_highpage) static void copy_user_contents(struct page *to, struct page *from)
{
	copy_contents(page_address(to), page_address(from));
}

FP_REPLACES(clear_user_highpage) static void clear_user_contents(struct page *page)
{
	clear_contents(page_address(page));
}

/* R19, R20. As in OpenSBI, a mask that is empty or missing names every hart. */
static unsigned long harts_in(const struct cpumask *mask)
{
	return (mask ? cpumask_bits(mask)[0] : 0) ?: GENMASK(FP_CPUS - 1, 0);
}

static void fence_instructions(void *unused)
{
	fp_flush_icache(0);
}

FP_REPLACES(sbi_remote_fence_i) static int remote_fence_i(const struct cpumask *mask)
{
	fp_firmware_call(harts_in(mask), fence_instructions, NULL);
	return 0;
}

struct fence {
	unsigned long start, size, asid;
};

/* A call's arguments are in registers, and so are no stores that could be late. */
#define MOST_UNAWAITED 32
static FP_GHOST FP_PER_CPU struct fence fences[MOST_UNAWAITED];
static FP_GHOST FP_PER_CPU unsigned int unawaited;

static void fence_translations(void *argument)
{
	const struct fence fence = *(struct fence *)argument;

	if (fence.size == -1UL || (!fence.start && !fence.size))
		return fp_flush_tlb(fence.asid, FP_ALL, 0);
	for (unsigned long done = 0; done < fence.size; done += PAGE_SIZE)
		fp_flush_tlb(fence.asid, (fence.start + done) & PAGE_MASK, 0);
}

/* Firmware may flush more than it is asked to, but need not. */
FP_REPLACES(sbi_remote_sfence_vma_asid)
static int remote_sfence_vma(const struct cpumask *mask, unsigned long start, unsigned long size,
			     unsigned long asid)
{
	struct fence *fence;

	fp_builtin_pin(true);
	if (HERE(unawaited) == MOST_UNAWAITED)
		fp_refuse("too many remote fences that firmware does not wait for");
	/* Firmware can't act on an argument before its load has been performed. */
	fp_assume(start | size | asid | 1);
	fence = &HERE(fences[HERE(unawaited)++]);
	*fence = (struct fence){start, size, asid};
	fp_firmware_call(harts_in(mask), fence_translations, fence);
	if (fp_assumed("firmware-fence-waits")) {
		*fence = (struct fence){};
		HERE(unawaited)--;
	}
	fp_builtin_pin(false);
	return 0;
}

FP_REPLACES(sbi_remote_sfence_vma)
static int remote_sfence_vma_in_all(const struct cpumask *mask, unsigned long start,
				    unsigned long size)
{
	return remote_sfence_vma(mask, start, size, FP_ALL);
}
