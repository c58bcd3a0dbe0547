/*
 * The page allocator, on the machine's own pages: whoever can reach one that is freed is a
 * violation.
 */
#if __has_include(<linux/folio_batch.h>)
#include <linux/folio_batch.h>
#else
#include <linux/pagevec.h>
#endif

#include "mm/internal.h"

/* As an entry it is valid, and leads nowhere. */
#define UNINITIALISED 0xd7d7d7d7d7d7d7d7UL

static struct pglist_data only_node;
#ifdef CONFIG_NUMA
struct pglist_data *node_data[MAX_NUMNODES] = {&only_node};
#else
extern struct pglist_data contig_page_data __attribute__((alias("only_node")));
#endif

FP_REPLACES(pfn_valid) static int is_ram(unsigned long pfn)
{
	return PFN_PHYS(pfn) - RAM < RAM_SIZE || PFN_PHYS(pfn) - LARGE_RAM < LARGE_RAM_SIZE;
}

static struct page *hand_out(void *address)
{
	struct page *page = virt_to_page(address);

	/* Fast GUP may be looking at it, so the count comes last. */
	*(unsigned long *)&page->flags = 0;
	page->lru = (struct list_head){};
	page->mapping = NULL;
	page->private = 0;
	atomic_set(&page->_mapcount, -1);
	atomic_set(&page->_refcount, 1);
	return page;
}

#if FP_BEFORE(6, 12)
/* The kernel falls back to small pages. */
#define allocate_folio(order) NULL
#else
static void add_tail(struct page *head, int index, unsigned int order)
{
	void *prepare = prep_compound_tail;

	atomic_set(&head[index]._mapcount, -1);
	if (__same_type(prep_compound_tail, void(struct page *, int)))
		((void (*)(struct page *, int))prepare)(head, index);
	else
		((void (*)(struct page *, struct page *, int))prepare)(head + index, head, order);
}

/*
 * Freeing the start of a large page frees all of it. So a folio is the upper half of one, and its
 * first page can go alone. Of a folio larger than a PMD's, only so much has its struct pages.
 */
static struct page *allocate_folio(unsigned int order)
{
	struct page *head =
		hand_out(fp_builtin_alloc_large(NULL, order + 1) + (PAGE_SIZE << order));

	__SetPageHead(head);
	for (int index = 1; index < min(1 << order, PTRS_PER_PTE); index++)
		add_tail(head, index, order);
	prep_compound_head(head, order);
	return &page_rmappable_folio(head)->page;
}
#endif

FP_REPLACES(__alloc_pages)
FP_REPLACES(__alloc_pages_noprof)
FP_REPLACES(alloc_pages_noprof)
FP_REPLACES(__folio_alloc)
FP_REPLACES(__folio_alloc_noprof)
FP_REPLACES(folio_alloc_noprof)
FP_REPLACES(vma_alloc_folio_noprof)
static struct page *allocate_page(gfp_t gfp, unsigned int order)
{
	unsigned long *table;

	if (gfp & __GFP_MOVABLE)
		return order ? allocate_folio(order) : hand_out(fp_alloc_page(NULL));
	/* With page-table isolation, x86 asks for two pages for a root. Nothing here uses the
	 * second. */
	if (order > 1)
		return NULL;
	table = fp_alloc_table(NULL);
	if (!(gfp & __GFP_ZERO))
		*table = UNINITIALISED;
	return hand_out(table);
}

FP_REPLACES(alloc_pages_node_noprof) static struct page *allocate_on(int node, gfp_t gfp, int order)
{
	return allocate_page(gfp, order);
}

/* One that is not worth waiting for is no table, such as a batch of an mmu_gather. */
FP_REPLACES(__get_free_pages)
FP_REPLACES(get_free_pages_noprof)
static void *allocate_address(gfp_t gfp, unsigned int order)
{
	if (!(gfp & (__GFP_DIRECT_RECLAIM | __GFP_ZERO)))
		return allocate(PAGE_SIZE << order, gfp);
	return page_address(allocate_page(gfp, order));
}

FP_REPLACES(get_zeroed_page)
FP_REPLACES(get_zeroed_page_noprof) static void *allocate_zeroed(gfp_t gfp)
{
	return allocate_address(gfp | __GFP_ZERO, 0);
}

FP_REPLACES(free_unref_page)
FP_REPLACES(free_frozen_pages) static void release_page(struct page *page)
{
	fp_free_page(page_address(page) - (PageHead(page) ? page_size(page) : 0));
}

FP_REPLACES(__free_pages) static void put_and_release(struct page *page)
{
	if (put_page_testzero(page))
		release_page(page);
}

FP_REPLACES(free_pages) static void release_address(void *address)
{
	if (address >= __va(RAM))
		put_and_release(virt_to_page(address));
}

FP_REPLACES(free_unref_folios) static void release_batch(struct folio_batch *batch)
{
	for (unsigned int i = 0; i < batch->nr; i++)
		release_page(&batch->folios[i]->page);
	batch->nr = 0;
}

FP_REPLACES(free_unref_page_list) static void release_list(struct list_head *list)
{
	struct page *page, *next;

	list_for_each_entry_safe(page, next, list, lru) release_page(page);
}

/* A page's first word stands for all of its contents. */
FP_REPLACES(clear_page) FP_REPLACES(clear_pages) static void clear_contents(unsigned long *page)
{
	*page = 0;
}

FP_REPLACES(folio_zero_user) static void clear_folio(struct folio *folio)
{
	clear_contents(folio_address(folio));
}

FP_REPLACES(copy_page)
FP_REPLACES(copy_mc_to_kernel)
static long copy_contents(unsigned long *to, unsigned long *from)
{
	*to = *from;
	return 0;
}

/* The kernel's half of every root is empty. */
FP_REPLACES(clone_pgd_range)
FP_REPLACES(pgd_prepopulate_user_pmd)
FP_REPLACES(sync_kernel_mappings) static void share_nothing(void)
{
}
