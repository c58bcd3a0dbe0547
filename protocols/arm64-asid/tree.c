/* With --tree, this takes the place of kernel.c. */
#ifndef EXTRAS
#define EXTRAS (!FP_SOLVER && MMS == 4 && ROLLOVERS == 1 && !UNMAP) /* the races of extras.h */
#endif

#include <flushproof/linux.h>
#include <linux/mmu_context.h>

/* Hardware has 8 or 16 bits. We want few ASIDs, so the rest are taken in each map from the start.
 */
FP_REPLACES(get_cpu_asid_bits) static unsigned int fewest_asid_bits(void)
{
	return fls(USABLE_ASIDS);
}

FP_REPLACES(bitmap_zalloc) static unsigned long *new_asid_map(unsigned int bits)
{
	static DECLARE_BITMAP(maps[2], 2 * USABLE_ASIDS);
	static unsigned int used;

	bitmap_set(maps[used], USABLE_ASIDS + 1, bits - USABLE_ASIDS - 1);
	return maps[used++];
}

/* A rollover is any change of the generation, and no change of anything else. */
static atomic64_t asid_generation;
static FP_GHOST bool limits_rollovers;

static atomic64_t *changing(atomic64_t *counter)
{
	if (counter == &asid_generation && limits_rollovers)
		begin_rollover();
	return limits_rollovers ? setting(counter) : counter;
}

#define atomic64_add(i, v) atomic64_add(i, changing(v))
#define atomic64_add_return(i, v) atomic64_add_return(i, changing(v))
#define atomic64_add_return_relaxed(i, v) atomic64_add_return_relaxed(i, changing(v))
#define atomic64_fetch_add(i, v) atomic64_fetch_add(i, changing(v))
#define atomic64_fetch_add_relaxed(i, v) atomic64_fetch_add_relaxed(i, changing(v))
#define atomic64_set(v, i) atomic64_set(changing(v), i)

#include "arch/arm64/mm/context.c"

static void boot(void)
{
	fp_boot(FP_HAS_ASIDS);
	limits_rollovers = true;
}
