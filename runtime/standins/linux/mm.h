/* Stand-in: references to ordinary memory. The count is the tree's page_ref.h, if that is included.
 */
#ifndef FP_STANDIN_MM_H
#define FP_STANDIN_MM_H

#include <linux/gfp.h>
#include <linux/migrate.h>
#include <linux/mm_types.h>
#include <linux/mmap_lock.h>
#include <linux/mmdebug.h>
#include <linux/vmstat.h>

#define VM_READ 0x1
#define VM_WRITE 0x2
#define VM_EXEC 0x4
#define VM_SHARED 0x8
#define VM_HUGETLB 0x400000
#define TLB_FLUSH_VMA(mm, flags) {mm, 0, 0, flags}
#define GUP_PIN_COUNTING_BIAS (1U << 10)

/* The page allocator's, so for a protocol to define. */
struct page *virt_to_page(void *address);
void __folio_put(struct folio *folio);

#define PAGE_ALIGN(address) ALIGN(address, PAGE_SIZE)
#define PAGE_ALIGN_DOWN(address) ALIGN_DOWN(address, PAGE_SIZE)
#define PAGE_ALIGNED(address) IS_ALIGNED((unsigned long)(address), PAGE_SIZE)
#define offset_in_page(address) ((unsigned long)(address) % PAGE_SIZE)
#define vma_pages(vma) PFN_DOWN((vma)->vm_end - (vma)->vm_start)
#define pfn_to_page(pfn) virt_to_page((void *)((pfn) << PAGE_SHIFT))
#define pfn_folio(pfn) page_folio(pfn_to_page(pfn))
#define pfn_valid(pfn) true
#define nth_page(page, n) ((page) + (n))

#define folio_get(folio) folio_ref_inc(folio)
#define get_page(page) folio_get(page_folio(page))
#define get_page_unless_zero(page) page_ref_add_unless(page, 1, 0)
#define try_get_page(page) (page_count(page) > 0 && (get_page(page), true))
#define folio_put_refs(folio, refs)                         \
	({                                                  \
		__auto_type fp_folio = (folio);             \
		if (folio_ref_sub_and_test(fp_folio, refs)) \
			__folio_put(fp_folio);              \
	})
#define folio_put(folio) folio_put_refs(folio, 1)
#define put_page(page) folio_put(page_folio(page))

#define folio_maybe_dma_pinned(folio) (folio_ref_count(folio) >= GUP_PIN_COUNTING_BIAS)

#define __folio_ref_count_over_limit(folio, count) false
#define arch_make_folio_accessible(folio) 0
#define folio_is_longterm_pinnable(folio) true
#define folio_nr_pages(folio) 1
#define folio_order(folio) 0
#define is_cow_mapping(flags) true
#define is_zero_folio(folio) false
#define is_zero_page(page) false
#define node_stat_mod_folio(folio, item, count) ((void)0)

#define pmd_special(pmd) false
#define pud_special(pud) false
#define pte_lockptr(mm, pmd) (&(mm)->page_table_lock)
#define pmd_lockptr pte_lockptr
#define pte_offset_map(pmd, address) __pte_offset_map(pmd, address, NULL)

#endif
