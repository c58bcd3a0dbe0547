/* Stand-in: the integer types that memory management has names for. */
#ifndef FP_STANDIN_TYPES_H
#define FP_STANDIN_TYPES_H

#include <flushproof.h>

#define U16_MAX UINT16_MAX
#define U32_MAX UINT32_MAX
#define U64_MAX UINT64_MAX

struct callback_head {
	void (*func)(struct callback_head *head);
};

typedef u64 phys_addr_t;
typedef unsigned long pgoff_t;
typedef unsigned int gfp_t;

#endif
