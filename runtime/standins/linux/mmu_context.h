/* Stand-in: addresses have no tag bits, unless the architecture's header came first and says so. */
#ifndef mm_untag_mask
#define mm_untag_mask(mm) (~0UL)
#endif
