/* With --tree, this takes the place of kernel.c: the tree's own files, on our stand-ins. */
#define CONFIG_RISCV_SBI 1
#define CONFIG_RISCV_ISA_SVNAPOT 1
#define CONFIG_PGTABLE_LEVELS 5
#define CONFIG_HUGETLB_PAGE 1
#define CONFIG_TRANSPARENT_HUGEPAGE 1
#define CONFIG_MMU_GATHER_TABLE_FREE 1
#define CONFIG_MMU_GATHER_RCU_TABLE_FREE 1
#define FP_SBI_RFENCE use_sbi
/* Linux uses ASIDs only if there are over twice as many as CPUs. */
#define ASID_BITS (32 - __builtin_clz(2 * FP_CPUS))
#define NUM_ASIDS (1 << ASID_BITS)
#define FP_ASID_BITS (use_asids ? ASID_BITS : 1)
/* Asking for any other extension does not compile, as a silent no would skip its code. */
#define riscv_has_extension_likely(extension) HAS_##extension
#define riscv_has_extension_unlikely(extension) HAS_##extension
#define HAS_RISCV_ISA_EXT_SVNAPOT true

#include <linux/kernel.h>
#include <linux/hugetlb.h>
#include <linux/mmu_notifier.h>
#include <linux/sched.h>
#include <linux/slab.h>

#include <asm/alternative.h>
#include <asm/sbi.h>
#include <instructions.h>

#include <debug.h>

#include "arch/riscv/include/asm/asm.h"
#include "arch/riscv/include/asm/csr.h"
#include "arch/riscv/include/asm/errata_list.h"
#include "arch/riscv/include/asm/fence.h"

#include "arch/riscv/include/asm/cacheflush.h"
#include "arch/riscv/include/asm/mmu_context.h"
#include "arch/riscv/include/asm/switch_to.h"
#if __has_include("arch/riscv/include/asm/membarrier.h")
#include "arch/riscv/include/asm/membarrier.h"
#endif
#if __has_include("arch/riscv/include/asm/tlbbatch.h")
#define CONFIG_ARCH_WANT_BATCHED_UNMAP_TLB_FLUSH 1
#include "arch/riscv/include/asm/tlbbatch.h"
#endif
#include "arch/riscv/include/asm/tlbflush.h"

#include "arch/riscv/include/asm/pgtable-bits.h"
#include "arch/riscv/include/asm/pgtable.h"
#include "arch/riscv/include/asm/tlb.h"

#include "arch/riscv/mm/context.c"
#include "arch/riscv/mm/tlbflush.c"

u64 satp_mode = SATP_MODE_39;
bool pgtable_l4_enabled, pgtable_l5_enabled;

static void boot(void)
{
	asids_init();
	fp_assert(static_branch_unlikely(&use_asid_allocator) == use_asids);
}
