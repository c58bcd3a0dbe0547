/* Stand-in: the kernel's own roots, which map nothing of user space. */
#ifndef FP_STANDIN_PGTABLE_H
#define FP_STANDIN_PGTABLE_H

#include <asm/memory.h>
#include <linux/kernel.h>

#include "arch/arm64/include/asm/pgtable-hwdef.h"
#include "arch/arm64/include/asm/pgtable-types.h"

#ifndef P4D_SHIFT
#define P4D_SHIFT PGDIR_SHIFT
#endif

#define reserved_pg_dir ((pgd_t *)NULL)
#define swapper_pg_dir reserved_pg_dir
#define phys_to_ttbr(address) (address)

#endif
