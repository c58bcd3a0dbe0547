/* Stand-in: an allocation is a page. */
#ifndef FP_STANDIN_SLAB_H
#define FP_STANDIN_SLAB_H

#include <linux/gfp.h>

#define kzalloc(bytes, flags) (fp_assert((bytes) <= SZ_4K), (void *)get_zeroed_page(flags))
#define kcalloc(count, bytes, flags) kzalloc((count) * (bytes), flags)
#define bitmap_zalloc(bits, flags) ((unsigned long *)fp_alloc_page("bitmap"))

#endif
