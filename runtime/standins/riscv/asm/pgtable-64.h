/* No stand-in: the tree's own header, which its pgtable.h needs by this name. */
#include "arch/riscv/include/asm/pgtable-64.h"
