/* Stand-in: the types of entries. A kernel address is its own physical address. */
#ifndef FP_STANDIN_PAGE_H
#define FP_STANDIN_PAGE_H

#include <linux/mm_types.h>

/* clang-format off */
typedef struct { unsigned long pgd; } pgd_t;
typedef struct { unsigned long pte; } pte_t;
typedef struct { unsigned long pgprot; } pgprot_t;
/* clang-format on */
typedef struct page *pgtable_t;

#define pgd_val(entry) ((entry).pgd)
#define pte_val(entry) ((entry).pte)
#define pgprot_val(entry) ((entry).pgprot)
#define __pgd(value) ((pgd_t){value})
#define __pte(value) ((pte_t){value})
#define __pgprot(value) ((pgprot_t){value})

#define __pa(address) ((unsigned long)(address))
#define __va(address) ((void *)(address))
#define virt_to_phys __pa
#define pfn_to_virt(pfn) ((void *)((pfn) << PAGE_SHIFT))

#endif
