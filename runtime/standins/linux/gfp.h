/* Stand-in: single pages, zeroed. An allocation that may not sleep may fail. */
#ifndef FP_STANDIN_GFP_H
#define FP_STANDIN_GFP_H

#include <linux/kernel.h>
#include <linux/mmzone.h>

#define GFP_KERNEL 1
#define GFP_ATOMIC 0
#define GFP_NOWAIT 0
#define __GFP_NOWARN 0
#define __GFP_ZERO 0

#define __get_free_page(flags) \
	((flags) & GFP_KERNEL || fp_choose(2) ? (unsigned long)fp_alloc_page("allocation") : 0)
#define get_zeroed_page __get_free_page
#define free_page(address) fp_free_page((void *)(address))
#define free_pages(address, order) (fp_assert(!(order)), free_page(address))

#endif
