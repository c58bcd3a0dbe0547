/*
 * arm64's ASID allocator, under Linux's names.
 *
 * An mm's context id is a generation and an ASID. When the ASIDs run out, a rollover starts a new
 * generation and interrupts nobody: the ASIDs in use stay reserved, and each CPU flushes its own
 * TLB before it takes any other.
 */
#include <flushproof.h>

#define ASID_FIRST_VERSION (1UL << 16)
#define ctxid2asid(id) ((id) % ASID_FIRST_VERSION)
#define NUM_USER_ASIDS (USABLE_ASIDS + 1) /* 0 is for the empty root */

struct task_struct;

struct mm_struct {
	void *pgd;
	struct {
		atomic64_t id; /* 0 until its first switch */
	} context;
};

static atomic64_t asid_generation;
/* The id that the CPU runs, or 0 if there has been a rollover since its last switch. */
static DEFINE_PER_CPU(atomic64_t, active_asids);

static DEFINE_RAW_SPINLOCK(cpu_asid_lock);
static DECLARE_BITMAP(asid_map, NUM_USER_ASIDS);
static DEFINE_PER_CPU(u64, reserved_asids);
static cpumask_t tlb_flush_pending;

static void boot(void)
{
	atomic64_set(&asid_generation, ASID_FIRST_VERSION);
}

static bool asid_gen_match(u64 id)
{
	return id - ctxid2asid(id) == atomic64_read(&asid_generation);
}

static void local_flush_tlb_all(void)
{
	wmb(); /* R7 */
	fp_flush_tlb(FP_ALL, FP_ALL, 0);
}

static void flush_context(void)
{
	unsigned int cpu;

	bitmap_zero(asid_map, NUM_USER_ASIDS);
	for_each_possible_cpu(cpu) {
		u64 active = atomic64_xchg_relaxed(&per_cpu(active_asids, cpu), 0);

		/* A CPU that was at 0 still runs what an earlier rollover reserved for it. */
		if (active)
			per_cpu(reserved_asids, cpu) = active;
		__set_bit(ctxid2asid(per_cpu(reserved_asids, cpu)), asid_map);
	}
	cpumask_setall(&tlb_flush_pending);
}

/* Several CPUs may have reserved the same id, and all must follow it to its new generation. */
static bool check_update_reserved_asid(u64 id, u64 renewed)
{
	unsigned int cpu;
	bool reserved = false;

	for_each_possible_cpu(cpu) {
		if (per_cpu(reserved_asids, cpu) != id)
			continue;
		per_cpu(reserved_asids, cpu) = renewed;
		reserved = true;
	}
	return reserved;
}

static u64 new_context(u64 id)
{
	u64 generation = atomic64_read(&asid_generation);
	u64 asid = ctxid2asid(id);

	if (id && check_update_reserved_asid(id, generation + asid))
		return generation + asid;

	if (!id || test_bit(asid, asid_map))
		asid = find_next_zero_bit(asid_map, NUM_USER_ASIDS, 1);
	if (asid == NUM_USER_ASIDS) {
		generation = atomic64_add_return_relaxed(ASID_FIRST_VERSION, &asid_generation);
		flush_context();
		asid = find_next_zero_bit(asid_map, NUM_USER_ASIDS, 1);
	}
	__set_bit(asid, asid_map);
	return generation + asid;
}

static void check_and_switch_context(struct mm_struct *mm)
{
	unsigned long flags;
	u64 id, active;

	/* R13: or a sibling that takes over our old ASID would hit what we go on filling. */
	if (fp_assumed("smt-shared-hits"))
		fp_load_root(NULL, 0, 0);

	/* A racing rollover either reserves the id that we install, or makes the cmpxchg fail. */
	id = atomic64_read(&mm->context.id);
	active = atomic64_read(this_cpu_ptr(&active_asids));
	if (active && asid_gen_match(id) &&
	    atomic64_cmpxchg_relaxed(this_cpu_ptr(&active_asids), active, id))
		goto load_root;

	raw_spin_lock_irqsave(&cpu_asid_lock, flags);
	id = atomic64_read(&mm->context.id);
	if (!asid_gen_match(id)) {
		id = new_context(id);
		atomic64_set(&mm->context.id, id);
	}
	if (cpumask_test_and_clear_cpu(smp_processor_id(), &tlb_flush_pending))
		local_flush_tlb_all();
	atomic64_set(this_cpu_ptr(&active_asids), id);
	raw_spin_unlock_irqrestore(&cpu_asid_lock, flags);

load_root:
	/* Linux reads the id once more here. */
	fp_load_root(mm->pgd, ctxid2asid(atomic64_read(&mm->context.id)), 0);
}

static void switch_mm(struct mm_struct *prev, struct mm_struct *next, struct task_struct *task)
{
	if (next != prev)
		check_and_switch_context(next);
}

static void flush_tlb_mm(struct mm_struct *mm)
{
	wmb(); /* R7 */
	fp_flush_tlb(ctxid2asid(atomic64_read(&mm->context.id)), FP_ALL, FP_BROADCAST);
	fp_flush_wait();
}
