/* With --tree, this takes the place of kernel.c: the tree's own files, on our stand-ins. */
#ifndef EXTRAS
#define EXTRAS (!FP_SOLVER && MMS == 4 && ROLLOVERS == 1 && !UNMAP) /* the runs of extras.h */
#endif
#define CONFIG_MMU_GATHER_TABLE_FREE 1
#define CONFIG_MMU_GATHER_RCU_TABLE_FREE 1
#define CONFIG_PGTABLE_LEVELS 4

#include <linux/kernel.h>
#include <linux/hugetlb.h>
#include <linux/mm.h>
#include <linux/mmu_notifier.h>
#include <linux/sched.h>
#include <linux/slab.h>

#include <asm/alternative.h>
#include <asm/barrier.h>
#include <asm/pgtable.h>
#include <asm/spectre.h>
#include <asm/sysreg.h>
#include <instructions.h>

#if __has_include("arch/arm64/include/asm/tlbbatch.h")
#define CONFIG_ARCH_WANT_BATCHED_UNMAP_TLB_FLUSH 1
#include "arch/arm64/include/asm/tlbbatch.h"
#endif
#include "arch/arm64/include/asm/tlbflush.h"

#include "arch/arm64/include/asm/mmu_context.h"
#include "arch/arm64/include/asm/tlb.h"

/* Hardware has 8 or 16 bits. We want few ASIDs, so the rest are taken in each map from the start.
 */
#define ASID_BITS fls(USABLE_ASIDS)
#define get_cpu_asid_bits(...) ASID_BITS
#undef bitmap_zalloc
#define bitmap_zalloc(bits, flags) new_asid_map()

static unsigned long *new_asid_map(void)
{
	static DECLARE_BITMAP(maps[2], 2 * USABLE_ASIDS);
	static unsigned int used;

	bitmap_set(maps[used], USABLE_ASIDS + 1, BIT(ASID_BITS) - USABLE_ASIDS - 1);
	return maps[used++];
}

/* A rollover is any change of the generation, and no change of anything else. */
static atomic64_t asid_generation;
static FP_GHOST bool limits_rollovers;

static atomic64_t *changing(atomic64_t *counter)
{
	if (counter == &asid_generation && limits_rollovers)
		begin_rollover();
	return counter;
}

#undef atomic64_add_return
#undef atomic64_add_return_relaxed
#define atomic64_add(i, v) atomic64_add(i, changing(v))
#define atomic64_add_return(i, v) atomic64_add_return(i, changing(v))
#define atomic64_add_return_relaxed(i, v) atomic64_add_return_relaxed(i, changing(v))
#define atomic64_fetch_add(i, v) atomic64_fetch_add(i, changing(v))
#define atomic64_fetch_add_relaxed(i, v) atomic64_fetch_add_relaxed(i, changing(v))
#define atomic64_set(v, i) atomic64_set(changing(v), i)

#include "arch/arm64/mm/context.c"

struct mm_struct init_mm;

static void boot(void)
{
	asids_init();
	limits_rollovers = true;
}
