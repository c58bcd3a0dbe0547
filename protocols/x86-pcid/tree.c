/* With --tree, this takes the place of kernel.c. */
/* Linux has that name too. */
#pragma push_macro("RCU")
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wfinal-macro" /* -D RCU keeps its effect */
#undef RCU
#pragma clang diagnostic pop
#include <flushproof/linux.h>
#pragma pop_macro("RCU")
#include <linux/mmu_context.h>

#include <flushproof/entry.h>

FP_LINK("arch/x86/mm/pgtable.c mm/folio.c mm/huge_memory.c mm/mm_init.c mm/mmu_gather.c "
	"mm/swap.c");

#if FP_BEFORE(6, 9)
#define leave_mm() leave_mm(smp_processor_id())
#endif

static void boot(unsigned int options)
{
	fp_boot((options & NO_PCID ? 0 : FP_HAS_ASIDS) |
		(options & NO_INVPCID ? 0 : FP_HAS_INVPCID) | (options & PTI ? FP_HAS_PTI : 0));
}

static void boot_cpu(void)
{
}
