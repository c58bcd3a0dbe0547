/* No stand-in: the tree's own numbers. */
#include "include/uapi/asm-generic/errno-base.h"
#include "include/uapi/asm-generic/errno.h"
