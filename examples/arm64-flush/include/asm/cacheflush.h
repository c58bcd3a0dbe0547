/* Overrides flushproof's stand-in of this name, so that the tree's own header is checked too. */
#include <asm/barrier.h>
#include <asm/cpufeature.h>

#include "arch/arm64/include/asm/cacheflush.h"
