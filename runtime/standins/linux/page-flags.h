/* Stand-in: every page is small and anonymous, starts exclusive, and nothing ages it. */
#ifndef FP_STANDIN_PAGE_FLAGS_H
#define FP_STANDIN_PAGE_FLAGS_H

#include <linux/mm_types.h>

#define PG_arch_1 0
#define FP_PG_SHARED 1
#define PAGE_MAPPING_ANON 1
#define PAGE_MAPPING_FLAGS 3

#define page_folio(page) ((struct folio *)(page))
#define folio_page(folio, n) (&(folio)->page + (n))
#define folio_flags(folio, n) (&folio_page(folio, n)->flags)
#define compound_head(page) (page)
#define page_is_fake_head(page) false
#define PageAnon(page) true
#define PageAnonExclusive(page) (!test_bit(FP_PG_SHARED, &(page)->flags))
#define ClearPageAnonExclusive(page) set_bit(FP_PG_SHARED, &(page)->flags)
#define PageCompound(page) false
#define PageHead(page) false
#define PageTail(page) false
#define folio_test_anon(folio) true
#define folio_test_hugetlb(folio) false
#define folio_test_large(folio) false
#define folio_test_slab(folio) false
#define folio_set_referenced(folio) ((void)(folio))
#define folio_clear_referenced(folio) ((void)(folio))
#define SetPageReferenced(page) ((void)(page))

#endif
