/* Stand-in: the integer types that memory management has names for. */
#ifndef FP_STANDIN_TYPES_H
#define FP_STANDIN_TYPES_H

#include <flushproof.h>

struct callback_head {
	void (*func)(struct callback_head *head);
};

typedef unsigned int uint;
typedef unsigned long ulong;
typedef long ssize_t;
typedef u64 phys_addr_t;
typedef unsigned long pgoff_t;
typedef unsigned int gfp_t;

#endif
