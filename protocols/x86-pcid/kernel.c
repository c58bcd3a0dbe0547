/*
 * x86's TLB flushing with PCIDs, under Linux's names.
 *
 * A CPU keeps the entries of its last few mms, each under its own PCID. A flush advances the mm's
 * generation and interrupts only the CPUs that run it. The others catch up when they come back.
 */
#include <flushproof.h>

#define PAGE_SIZE 4096UL
#define TLB_FLUSH_ALL (~0UL)
#define TLB_NR_DYN_ASIDS 3
#define MOST_SINGLE_FLUSHES 33
#define LOADED_MM_SWITCHING ((struct mm_struct *)1)

struct mm_struct {
	void *pgd;
	cpumask_t mm_cpumask;
	struct {
		u64 ctx_id;
		atomic64_t tlb_gen;
	} context;
};

struct task_struct {
	struct mm_struct *mm, *active_mm;
};

struct vm_area_struct {
	struct mm_struct *vm_mm;
};

struct tlb_state {
	struct mm_struct *loaded_mm;
	unsigned int loaded_mm_asid, next_asid;
	/* A kernel thread runs, with loaded_mm's root still in CR3. */
	bool is_lazy;
	/* Whose entries each PCID holds, and the last flush that it has seen. */
	struct tlb_context {
		u64 ctx_id, tlb_gen;
	} ctxs[TLB_NR_DYN_ASIDS];
};

struct flush_tlb_info {
	struct mm_struct *mm; /* NULL: whichever is loaded */
	unsigned long start, end;
	u64 new_tlb_gen;
};

struct mmu_gather {
	struct mm_struct *mm;
	unsigned long start, end;
	bool fullmm, freed_tables;
};

struct arch_tlbflush_unmap_batch {
	cpumask_t cpumask;
};

#define mm_cpumask(mm) (&(mm)->mm_cpumask)
#define current this_cpu_ptr(&current_task)
#define kern_pcid(asid) ((asid) + 1)

static struct mm_struct init_mm;
static u64 last_mm_ctx_id;
static DEFINE_PER_CPU(struct task_struct, current_task);
static DEFINE_PER_CPU(struct tlb_state, cpu_tlbstate);
/* A ghost saves steps: other CPUs read it only after the barrier of an IPI. */
static FP_GHOST DEFINE_PER_CPU(struct flush_tlb_info, flush_tlb_info);

static void init_new_context(struct task_struct *task, struct mm_struct *mm)
{
	mm->context.ctx_id = ++last_mm_ctx_id;
}

/* The slot that already holds the mm, or else the next in turn. */
static unsigned int choose_new_asid(struct tlb_state *state, struct mm_struct *next)
{
	unsigned int asid;

	for (asid = 0; asid < TLB_NR_DYN_ASIDS; asid++) {
		if (state->ctxs[asid].ctx_id == next->context.ctx_id)
			return asid;
	}
	asid = state->next_asid;
	state->next_asid = (asid + 1) % TLB_NR_DYN_ASIDS;
	return asid;
}

/* Loads the mm under that slot's PCID, whose entries stay only if they are its own and current. */
static void load_new_mm_cr3(struct tlb_context *ctx, unsigned int asid, struct mm_struct *next)
{
	u64 next_tlb_gen = atomic64_read(&next->context.tlb_gen);
	bool need_flush = ctx->ctx_id != next->context.ctx_id || ctx->tlb_gen < next_tlb_gen;

	if (need_flush) {
		ctx->ctx_id = next->context.ctx_id;
		ctx->tlb_gen = next_tlb_gen;
	}
	fp_load_root(next->pgd, kern_pcid(asid), need_flush ? FP_FLUSH : 0);
}

static void switch_mm_irqs_off(struct mm_struct *unused, struct mm_struct *next,
			       struct task_struct *task)
{
	struct tlb_state *state = this_cpu_ptr(&cpu_tlbstate);
	struct mm_struct *prev = state->loaded_mm;
	unsigned int cpu = smp_processor_id(), asid = state->loaded_mm_asid;
	bool was_lazy = state->is_lazy;

	if (was_lazy)
		state->is_lazy = false;

	if (prev == next) {
		if (!was_lazy)
			return;
		/* Either a flusher sees that we are no longer lazy, or we see its generation. */
		smp_mb();
		load_new_mm_cr3(&state->ctxs[asid], asid, next);
		return;
	}

	state->loaded_mm = LOADED_MM_SWITCHING;
	if (prev != &init_mm)
		cpumask_clear_cpu(cpu, mm_cpumask(prev));
	/* The same with the mask: joining it is a full barrier. */
	if (next != &init_mm)
		cpumask_set_cpu(cpu, mm_cpumask(next));
	asid = choose_new_asid(state, next);
	load_new_mm_cr3(&state->ctxs[asid], asid, next);
	state->loaded_mm_asid = asid;
	state->loaded_mm = next;
}

static void enter_lazy_tlb(struct mm_struct *unused, struct task_struct *task)
{
	if (this_cpu_read(cpu_tlbstate.loaded_mm) != &init_mm)
		this_cpu_write(cpu_tlbstate.is_lazy, true);
}

static void leave_mm(void)
{
	switch_mm_irqs_off(NULL, &init_mm, NULL);
}

static void flush_tlb_func(void *request)
{
	const struct flush_tlb_info *info = request;
	struct tlb_state *state = this_cpu_ptr(&cpu_tlbstate);
	struct mm_struct *loaded_mm = state->loaded_mm;
	unsigned int asid = state->loaded_mm_asid;
	u64 local_tlb_gen = state->ctxs[asid].tlb_gen, mm_tlb_gen;

	if (loaded_mm == &init_mm || (info->mm && info->mm != loaded_mm))
		return;
	if (state->is_lazy) {
		leave_mm();
		return;
	}

	mm_tlb_gen = atomic64_read(&loaded_mm->context.tlb_gen);
	if (local_tlb_gen == mm_tlb_gen)
		return;

	/* A range is enough only if this flush is the one generation that we lack. */
	if (info->end != TLB_FLUSH_ALL && info->new_tlb_gen == local_tlb_gen + 1 &&
	    info->new_tlb_gen == mm_tlb_gen) {
		for (unsigned long address = info->start; address < info->end; address += PAGE_SIZE)
			fp_flush_tlb(kern_pcid(asid), address, 0);
	} else {
		fp_flush_tlb(kern_pcid(asid), FP_ALL, 0);
	}
	state->ctxs[asid].tlb_gen = mm_tlb_gen;
}

static bool should_flush_tlb(int cpu, void *request)
{
	const struct flush_tlb_info *info = request;
	struct mm_struct *loaded_mm = per_cpu(cpu_tlbstate.loaded_mm, cpu);

	if (per_cpu(cpu_tlbstate.is_lazy, cpu))
		return false;
	/* It may have read the generation already. */
	if (loaded_mm == LOADED_MM_SWITCHING)
		return true;
	return !info->mm || loaded_mm == info->mm;
}

/* A lazy CPU uses no translation, but its walker still reads tables (R4). */
static void flush_tlb_multi(const struct cpumask *mask, struct mm_struct *mm, unsigned long start,
			    unsigned long end, u64 new_tlb_gen, bool freed_tables)
{
	struct flush_tlb_info *info = get_cpu_ptr(&flush_tlb_info);

	info->mm = mm;
	info->start = start;
	info->end = (end - start) / PAGE_SIZE > MOST_SINGLE_FLUSHES ? TLB_FLUSH_ALL : end;
	info->new_tlb_gen = new_tlb_gen;
	on_each_cpu_cond_mask(freed_tables ? NULL : should_flush_tlb, flush_tlb_func, info, true,
			      mask);
	put_cpu_ptr(info);
}

/* Also the full barrier between changing the tables and looking at other CPUs. */
static u64 inc_mm_tlb_gen(struct mm_struct *mm)
{
	return atomic64_inc_return(&mm->context.tlb_gen);
}

static void flush_tlb_mm_range(struct mm_struct *mm, unsigned long start, unsigned long end,
			       bool freed_tables)
{
	flush_tlb_multi(mm_cpumask(mm), mm, start, end, inc_mm_tlb_gen(mm), freed_tables);
}

static void flush_tlb_page(struct vm_area_struct *vma, unsigned long address)
{
	flush_tlb_mm_range(vma->vm_mm, address, address + PAGE_SIZE, false);
}

static void flush_tlb_range(struct vm_area_struct *vma, unsigned long start, unsigned long end)
{
	flush_tlb_mm_range(vma->vm_mm, start, end, true);
}

static void flush_tlb_mm(struct mm_struct *mm)
{
	flush_tlb_mm_range(mm, 0, TLB_FLUSH_ALL, true);
}

/* An unmap gathers what it has cleared, and flushes once. */
static void __tlb_reset_range(struct mmu_gather *tlb)
{
	tlb->start = ~0UL;
	tlb->end = 0;
}

static void tlb_flush_pte_range(struct mmu_gather *tlb, unsigned long address, unsigned long size)
{
	if (address < tlb->start)
		tlb->start = address;
	if (address + size > tlb->end)
		tlb->end = address + size;
}

#define tlb_flush_pmd_range tlb_flush_pte_range

static void tlb_flush_mmu_tlbonly(struct mmu_gather *tlb)
{
	flush_tlb_mm_range(tlb->mm, tlb->start, tlb->fullmm ? TLB_FLUSH_ALL : tlb->end,
			   tlb->freed_tables);
}

#define __pte(value) (value)
#define pte_needs_flush(old, new) ((old) != (new))

static void arch_tlbbatch_add_pending(struct arch_tlbflush_unmap_batch *batch, struct mm_struct *mm,
				      unsigned long address)
{
	inc_mm_tlb_gen(mm);
	cpumask_or(&batch->cpumask, &batch->cpumask, mm_cpumask(mm));
}

static void arch_tlbbatch_flush(struct arch_tlbflush_unmap_batch *batch)
{
	flush_tlb_multi(&batch->cpumask, NULL, 0, TLB_FLUSH_ALL, 0, false);
	cpumask_clear(&batch->cpumask);
}

/* Kernel mappings are global, so no PCID can hide one from these. */
static void do_flush_tlb_all(void *unused)
{
	fp_flush_tlb(FP_ALL, FP_ALL, 0);
}

static void do_kernel_range_flush(void *request)
{
	const struct flush_tlb_info *info = request;

	for (unsigned long address = info->start; address < info->end; address += PAGE_SIZE)
		fp_flush_tlb(FP_ALL, address, 0);
}

static void flush_tlb_all(void)
{
	on_each_cpu(do_flush_tlb_all, NULL, true);
}

static void flush_tlb_kernel_range(unsigned long start, unsigned long end)
{
	struct flush_tlb_info info = {.start = start, .end = end};

	on_each_cpu(do_kernel_range_flush, &info, true);
}

/* This kernel needs PCIDs and INVPCID, and user mode runs under the same CR3. */
#define boot(options) fp_assume(!(options))
#define fp_load_kernel_asid() ((void)0)
#define fp_load_user_asid() ((void)0)

static void boot_cpu(void)
{
	this_cpu_write(cpu_tlbstate.loaded_mm, &init_mm);
	this_cpu_write(cpu_tlbstate.next_asid, 1);
	load_new_mm_cr3(this_cpu_ptr(&cpu_tlbstate.ctxs[0]), 0, &init_mm);
}
