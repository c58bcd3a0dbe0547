/* Stand-in: the tree's own format of entries, and the accessors that flushing uses. */
#include <asm/page.h>

#include "arch/x86/include/asm/pgtable_64_types.h"

#include "arch/x86/include/asm/pgtable_types.h"

#define swapper_pg_dir ((pgd_t *)init_mm.pgd)
#define __pte native_make_pte
#define pte_pfn(entry) (((entry).pte & PTE_PFN_MASK) >> PAGE_SHIFT)
