/* With --tree, this takes the place of kernel.c: the tree's own files, on our stand-ins. */
#include <flushproof/core.h>

#ifndef EXTRAS
#define EXTRAS (!FP_SOLVER && REWRITES == 2 && !ASID && !SBI) /* the runs of extras.h */
#endif
#if EXTRAS
#define FP_SBI_RFENCE (SBI || extra_uses_sbi)
#define FP_ASID_BITS (ASID || extra_uses_asids ? 8 : 0)
static FP_GHOST _Bool extra_uses_sbi, extra_uses_asids;
#endif
#if SBI
#define CONFIG_RISCV_SBI 1
#endif
#if ASID && !EXTRAS
/* Linux uses ASIDs only if there are over twice as many as CPUs. */
#define FP_ASID_BITS 8
#endif

#include <linux/kernel.h>
#include <linux/mm.h>
#include <linux/page-flags.h>
#include <linux/sched.h>
#include <linux/slab.h>

#include <asm/alternative.h>
#include <asm/page.h>
#include <instructions.h>

#include <debug.h>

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

/* There is only one page. */
static struct page page_of_text;
#define pte_page(pte) (&page_of_text)

#include "arch/riscv/mm/cacheflush.c"
#include "arch/riscv/mm/context.c"

static void boot(struct mm_struct *first, struct mm_struct *second)
{
	asids_init();
	fp_assert(static_branch_unlikely(&use_asid_allocator) == !!ASID);
}
