/* No stand-in: the tree's own header, which each <asm/tlb.h> needs by this name. */
#include "include/asm-generic/tlb.h"
