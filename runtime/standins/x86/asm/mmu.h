/* No stand-in: the tree's own header, which <linux/mm_types.h> needs by this name. */
#include <linux/kernel.h>
#include <linux/mutex.h>

#include "arch/x86/include/asm/mmu.h"
