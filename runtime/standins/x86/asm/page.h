/* Stand-in: the kernel reaches memory by physical address, and none of it is encrypted. */
#ifndef FP_STANDIN_PAGE_H
#define FP_STANDIN_PAGE_H

#include <linux/mm_types.h>

#define __pa(pointer) ((unsigned long)(pointer))
#define __va(address) ((void *)(address))
#define __sme_pa __pa
#define __sme_clr(value) (value)

#define PHYSICAL_PAGE_MASK GENMASK(51, 12)
#define TASK_SIZE (BIT(47) - PAGE_SIZE)
#define TASK_SIZE_MAX TASK_SIZE

#endif
