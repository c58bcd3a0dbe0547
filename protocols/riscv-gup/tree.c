/* With --tree, this takes the place of kernel.c: the tree's own files, on our stand-ins. */
#ifndef EXTRAS
#define EXTRAS (!FP_SOLVER && SBI && RCU && FP_CPUS > 1) /* the runs of extras.h */
#endif
#define CONFIG_HAVE_GUP_FAST 1
#define CONFIG_ARCH_HAS_PTE_DEVMAP 1
#define CONFIG_ARCH_HAS_PTE_SPECIAL 1
#define CONFIG_PGTABLE_LEVELS 5
#ifndef FP_LEVELS
#define FP_LEVELS 5 /* Sv57; 3 and 4 work too */
#endif

#include <linux/kernel.h>
#include <linux/mm.h>
#include <linux/page-flags.h>
#include <linux/sched.h>

#include <asm/alternative.h>
#include <instructions.h>

#include <debug.h>

#include "arch/riscv/include/asm/pgtable-bits.h"
#include "arch/riscv/include/asm/pgtable.h"
#include "include/linux/page_ref.h"
#include "include/linux/pgtable.h"

#include "arch/riscv/mm/pgtable.c"
#include "mm/pgtable-generic.c"

#include "mm/gup.c"

bool pgtable_l4_enabled = FP_LEVELS >= 4;
bool pgtable_l5_enabled = FP_LEVELS >= 5;

#define gup_put_page(page, gup_flags) gup_put_folio(page_folio(page), 1, gup_flags)

static void release_page(struct page *page);

void __folio_put(struct folio *folio)
{
	release_page(&folio->page);
}
