/*
 * Fast GUP, under Linux's names: pinning a user page without a lock.
 *
 * IRQs off keeps the table from being freed (R21), but not always the page. So the walk takes a
 * reference first, and then makes sure that the page is still mapped.
 */
#include <flushproof.h>

#if FP_LEVELS != 2
#error this walk is for tables of 2 levels
#endif

#define PAGE_SIZE 4096UL
#define FOLL_GET 2

struct page {
	atomic_t _refcount;
};

struct mm_struct {
	void *pgd;
	spinlock_t mmap_lock; /* Linux's lets readers share it */
	spinlock_t page_table_lock;
};

struct task_struct {
	struct mm_struct *mm;
};

static DEFINE_PER_CPU(struct task_struct, current_task);
#define current FP_CURRENT(current_task)
#define mmap_write_lock(mm) spin_lock(&(mm)->mmap_lock)
#define mmap_write_unlock(mm) spin_unlock(&(mm)->mmap_lock)

/* The scenario is the page allocator. */
struct page *virt_to_page(void *address);
static void release_page(struct page *page);

static void put_page(struct page *page)
{
	if (atomic_dec_and_test(&page->_refcount))
		release_page(page);
}

#define gup_put_page(page, gup_flags) put_page(page)

static struct page *gup_page(struct mm_struct *mm, unsigned long address)
{
	fp_pte_t *pmdp = fp_slot(mm->pgd, 1, address), *ptep;
	fp_pte_t pmd, pte;
	struct page *page;

	pmd = READ_ONCE(*pmdp);
	if (!pmd)
		return NULL;
	ptep = fp_slot(fp_pte_page(pmd), 0, address);
	pte = READ_ONCE(*ptep);
	if (!pte)
		return NULL;

	/* At 0 the page is free. Success is a full barrier. */
	page = virt_to_page(fp_pte_page(pte));
	if (!atomic_inc_not_zero(&page->_refcount))
		return NULL;

	/* It may have been freed and given to a new owner since we read the PTE. */
	if (READ_ONCE(*pmdp) != pmd || READ_ONCE(*ptep) != pte) {
		put_page(page);
		return NULL;
	}
	return page;
}

/* Returns how many pages it pinned, from `start` on. */
static unsigned long gup_fast(unsigned long start, unsigned long end, unsigned int gup_flags,
			      struct page **pages)
{
	struct mm_struct *mm = current->mm;
	unsigned long flags, pinned = 0;

	local_irq_save(flags);
	for (; start < end; start += PAGE_SIZE) {
		struct page *page = gup_page(mm, start);

		if (!page)
			break;
		pages[pinned++] = page;
	}
	local_irq_restore(flags);
	return pinned;
}
