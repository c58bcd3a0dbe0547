/*
 * For a scenario that runs a Linux tree: see docs/trees.md. Including it links the models of
 * runtime/linux/, which stand for locks, RCU, cross-CPU calls, the allocators and the scheduler.
 */
#ifndef FP_LINUX_H
#define FP_LINUX_H

#include <linux/hugetlb.h>
#include <linux/mm.h>
#include <linux/sched/mm.h>
#include <linux/smp.h>
#include <linux/version.h>

#include <asm/pgalloc.h>
#include <asm/tlb.h>

#if !defined(CONFIG_64BIT) || !defined(CONFIG_MMU) || !defined(CONFIG_SMP) || PAGE_SHIFT != 12 || \
	defined(CONFIG_CPU_BIG_ENDIAN) || defined(CONFIG_PREEMPT_RT)
#error the configuration must have 64BIT, MMU, SMP and 4 KiB pages, be little-endian, and not PREEMPT_RT
#endif
#if FP_CPUS > CONFIG_NR_CPUS
#error--cpus is more than CONFIG_NR_CPUS
#endif

#include <flushproof/core.h>

#define FP_BEFORE(major, minor) (LINUX_VERSION_CODE < KERNEL_VERSION(major, minor, 0))

/* For set-up: adds a part to the race's name. */
#define fp_name_race(name) fp_assume(fp_race(name))

/* Linux never returns to user mode with preemption off. */
#define fp_enter_user(root) (fp_assert(!preempt_count()), fp_enter_user(root))

/* What the hardware has. One that an architecture does not know is ignored. */
enum {
	FP_HAS_ASIDS = 1,     /* RISC-V's ASIDs, or x86's PCIDs. arm64 always has them */
	FP_HAS_SBI = 2,	      /* RISC-V's remote fences go through firmware */
	FP_HAS_INVPCID = 4,   /* x86 */
	FP_HAS_PTI = 8,	      /* x86's and arm64's page-table isolation: see <flushproof/entry.h> */
	FP_HAS_RANGES = 16,   /* arm64's TLBI by range */
	FP_HAS_TTL = 32,      /* arm64's level hints */
	FP_HAS_SVINVAL = 64,  /* RISC-V */
	FP_HAS_INVLPGB = 128, /* x86 */
	FP_HAS_TCE = 256,     /* x86 */
};

/* The fewest bits of ASID that Linux will use with this many CPUs. */
#define FP_ASID_BITS (32 - __builtin_clz(2 * FP_CPUS))

/* Call it first in fp_setup(). Each CPU then runs a kernel thread, on init_mm. */
void fp_boot(unsigned int hardware);
/* Lets the kernel make address spaces of its own, with mm_alloc(). FP_LEVELS must be its depth. */
void fp_boot_mm(void);
/* For set-up: runs fn there, with IRQs off, and waits for it. */
void fp_on_cpu(unsigned int cpu, void (*fn)(void *), void *arg);

/* A thread of that mm, or with NULL a kernel thread. It takes no reference. */
struct task_struct *fp_new_task(struct mm_struct *mm);
struct task_struct *fp_task_on(unsigned int cpu);
/* What the scheduler does to this CPU's mm and `current`. */
void fp_switch_to(struct task_struct *next);
/* Between these the caller may be preempted twice, and go on elsewhere. It must then return. */
void fp_begin_moving(void);
void fp_end_moving(void);

/* The initialiser of an mm that is a variable. It leaves room for the cpumask at its end. */
#define FP_EMPTY_MM {{.mm_count = ATOMIC_INIT(1)}, {[63] = 0}}

/* Reclaim's note of one page, whose parameters have changed with the versions. */
#if FP_BEFORE(6, 6)
#define fp_batch_page(batch, mm, va) arch_tlbbatch_add_mm(batch, mm)
#elif FP_BEFORE(6, 15)
#define fp_batch_page(batch, mm, va) arch_tlbbatch_add_pending(batch, mm, va)
#else
#define fp_batch_page(batch, mm, va) arch_tlbbatch_add_pending(batch, mm, va, (va) + PAGE_SIZE)
#endif

/* For a root of 2 levels: links a table of Linux's own for that address, and frees it as Linux
 * does. */
static inline void fp_link_table(struct mm_struct *mm, unsigned long va)
{
	*fp_slot(mm->pgd, 1, va) = fp_pte(page_address(pte_alloc_one(mm)), FP_TABLE);
}

static inline void fp_unlink_table(struct mm_struct *mm, unsigned long va)
{
	fp_pte_t *slot = fp_slot(mm->pgd, 1, va);
	void *table = fp_pte_page(*slot);
	struct mmu_gather gather, *tlb = &gather;

	tlb_gather_mmu(tlb, mm);
	WRITE_ONCE(*slot, 0);
	pte_free_tlb(tlb, virt_to_page(table), va);
	tlb_finish_mmu(tlb);
}

/* Behind every cross-CPU call. `with_self` runs it on the caller's CPU too, if that is in the mask.
 */
void fp_call_many(const struct cpumask *mask, smp_cond_func_t cond, smp_call_func_t func,
		  void *info, bool wait, bool with_self);

#endif
