/* With --tree, this takes the place of kernel.c: the tree's own files, on our stand-ins. */
#if SBI
#define CONFIG_RISCV_SBI 1
#endif
#if ASID
/* Linux uses ASIDs only if there are over twice as many as CPUs. */
#define FP_ASID_BITS 8
#endif

#include <linux/kernel.h>
#include <linux/sched.h>
#include <linux/slab.h>
#include <linux/static_key.h>

#include <asm/alternative.h>
#include <instructions.h>

#include "arch/riscv/include/asm/asm.h"
#include "arch/riscv/include/asm/csr.h"
#include "arch/riscv/include/asm/errata_list.h"
#include "arch/riscv/include/asm/fence.h"

#include "arch/riscv/include/asm/cacheflush.h"
#include "arch/riscv/include/asm/mmu_context.h"
#include "arch/riscv/include/asm/switch_to.h"
#include "arch/riscv/include/asm/tlbflush.h"
#if __has_include("arch/riscv/include/asm/membarrier.h")
#include "arch/riscv/include/asm/membarrier.h"
#endif

#define satp_mode SATP_MODE_39

#include "arch/riscv/mm/cacheflush.c"
#include "arch/riscv/mm/context.c"

static void boot(struct mm_struct *first, struct mm_struct *second)
{
	asids_init();
	fp_assert(static_branch_unlikely(&use_asid_allocator) == !!ASID);
}
