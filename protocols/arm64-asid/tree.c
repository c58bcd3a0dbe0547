/* With --tree, this takes the place of kernel.c: the tree's own files, on our stand-ins. */
#include <linux/kernel.h>
#include <linux/sched.h>
#include <linux/slab.h>

#include <asm/alternative.h>
#include <asm/barrier.h>
#include <asm/pgtable.h>
#include <asm/spectre.h>
#include <asm/sysreg.h>
#include <instructions.h>

#include "include/linux/sizes.h"

#include "arch/arm64/include/asm/tlbflush.h"

#include "arch/arm64/include/asm/mmu_context.h"

#include "arch/arm64/mm/context.c"

struct mm_struct init_mm;

/* In place of asids_init(), which allows only 8 or 16 bits. ASIDs that we don't want are pinned. */
static void boot(void)
{
	static DECLARE_BITMAP(map, 2 * USABLE_ASIDS);
	static DECLARE_BITMAP(pinned, 2 * USABLE_ASIDS);

	asid_bits = fls(USABLE_ASIDS);
	atomic64_set(&asid_generation, ASID_FIRST_VERSION);
	asid_map = map;
	pinned_asid_map = pinned;
	bitmap_set(pinned, USABLE_ASIDS + 1, BIT(asid_bits) - USABLE_ASIDS - 1);
	bitmap_copy(map, pinned, BIT(asid_bits));
}
