/* No stand-in: the tree's own numbers. */
#if __has_include("include/uapi/asm-generic/errno-base.h")
#include "include/uapi/asm-generic/errno-base.h"
#include "include/uapi/asm-generic/errno.h"
#endif
