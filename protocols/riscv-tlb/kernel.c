/*
 * RISC-V's TLB shootdown, under Linux's names.
 *
 * sfence.vma is local. So a flush reaches the other harts in mm_cpumask, by IPI or through
 * firmware. That mask must name every hart that may still use an entry of the mm.
 */
#include <flushproof.h>

#define PAGE_SIZE 4096UL
#define PMD_SIZE (512 * PAGE_SIZE)
#define TLB_FLUSH_ALL_THRESHOLD 64 /* pages; past it, one fence for the ASID is cheaper */

struct mm_struct {
	void *pgd;
	cpumask_t mm_cpumask;
	struct {
		unsigned long asid;
	} context;
};

struct vm_area_struct {
	struct mm_struct *vm_mm;
	unsigned long vm_start, vm_end;
};

struct task_struct {
	struct mm_struct *mm;
	struct mm_struct *active_mm;
};

static DEFINE_PER_CPU(struct task_struct, current_task);
#define current this_cpu_ptr(&current_task)
#define mm_cpumask(mm) (&(mm)->mm_cpumask)

static void boot(void)
{
}

/* ASIDs never run out here. The protocol arm64-asid is about what happens if they do. */
static void init_new_context(struct task_struct *task, struct mm_struct *mm)
{
	static unsigned long last_asid;

	mm->context.asid = use_asids ? ++last_asid : 0;
}

static void switch_mm(struct mm_struct *prev, struct mm_struct *next, struct task_struct *task)
{
	unsigned int cpu = smp_processor_id();

	if (prev == next)
		return;

	cpumask_set_cpu(cpu, mm_cpumask(next));
	/* With ASIDs the hart keeps entries of prev, so it must go on hearing of its flushes. */
	if (!use_asids)
		cpumask_clear_cpu(cpu, mm_cpumask(prev));
	fp_load_root(next->pgd, next->context.asid, 0);
	if (!use_asids)
		fp_flush_tlb(0, FP_ALL, 0);
}

struct flush_tlb_range_data {
	unsigned long asid, start, size;
};

static void local_flush_tlb_range(void *info)
{
	const struct flush_tlb_range_data range = *(struct flush_tlb_range_data *)info;

	if (range.size > TLB_FLUSH_ALL_THRESHOLD * PAGE_SIZE) {
		fp_flush_tlb(range.asid, FP_ALL, 0);
		return;
	}
	for (unsigned long offset = 0; offset < range.size; offset += PAGE_SIZE)
		fp_flush_tlb(range.asid, range.start + offset, 0);
}

/* Firmware gets its arguments in registers, so no store of them can be late. */
static FP_GHOST DEFINE_PER_CPU(struct flush_tlb_range_data, sbi_arguments);

static void __flush_tlb_range(const struct cpumask *harts, unsigned long asid, unsigned long start,
			      unsigned long size)
{
	struct flush_tlb_range_data range = {asid, start, size};

	if (cpumask_empty(harts))
		return;

	if (cpumask_any_but(harts, get_cpu()) >= nr_cpu_ids) {
		local_flush_tlb_range(&range);
	} else if (use_sbi) {
		*this_cpu_ptr(&sbi_arguments) = (struct flush_tlb_range_data){asid, start, size};
		fp_firmware_call(cpumask_bits(harts)[0], local_flush_tlb_range,
				 this_cpu_ptr(&sbi_arguments));
	} else {
		on_each_cpu_mask(harts, local_flush_tlb_range, &range, true);
	}
	put_cpu();
}

#define flush_tlb_mm_range(mm, start, end) \
	__flush_tlb_range(mm_cpumask(mm), (mm)->context.asid, start, (end) - (start))
#define flush_tlb_mm(mm) flush_tlb_mm_range(mm, 0, FP_ALL)
#define flush_tlb_range(vma, start, end) flush_tlb_mm_range((vma)->vm_mm, start, end)
#define flush_tlb_page(vma, address) flush_tlb_range(vma, address, (address) + PAGE_SIZE)

/* Kernel mappings are global, and a fence that names an ASID leaves those. */
#define flush_tlb_kernel_range(start, end) \
	__flush_tlb_range(cpu_online_mask, FP_ALL, start, (end) - (start))
#define flush_tlb_all() flush_tlb_kernel_range(0, FP_ALL)

/* What an unmap has removed since its last flush. */
struct mmu_gather {
	struct mm_struct *mm;
	unsigned long start, end;
	bool fullmm, freed_tables;
};

static void tlb_flush(struct mmu_gather *tlb)
{
	/* R5: a fence for one address leaves the walk cache as it is. */
	if (tlb->fullmm || tlb->freed_tables)
		flush_tlb_mm(tlb->mm);
	else
		flush_tlb_mm_range(tlb->mm, tlb->start, tlb->end);
}

static void __tlb_reset_range(struct mmu_gather *tlb)
{
	tlb->start = FP_ALL;
	tlb->end = 0;
	tlb->freed_tables = false;
}

static void tlb_flush_pte_range(struct mmu_gather *tlb, unsigned long start, unsigned long size)
{
	if (start < tlb->start)
		tlb->start = start;
	if (start + size > tlb->end)
		tlb->end = start + size;
}
#define tlb_flush_pmd_range tlb_flush_pte_range

static void tlb_flush_mmu_tlbonly(struct mmu_gather *tlb)
{
	if (tlb->end || tlb->freed_tables)
		tlb_flush(tlb);
	__tlb_reset_range(tlb);
}
