/* Stand-in: an allocation is a page. */
#ifndef FP_STANDIN_SLAB_H
#define FP_STANDIN_SLAB_H

#include <linux/kernel.h>

#define GFP_KERNEL 0
#define bitmap_zalloc(bits, flags) ((unsigned long *)fp_alloc_page("bitmap"))

#endif
