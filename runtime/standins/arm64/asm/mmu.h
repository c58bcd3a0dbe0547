/* No stand-in: the tree's own header, which <linux/mm_types.h> needs by this name. */
#include <linux/kernel.h>

#include "arch/arm64/include/asm/mmu.h"
