/*
 * Reclaim clears PTEs under their locks, and flushes the whole batch later. Until then a clear PTE
 * may still be in a TLB, so the mm carries a flag for others who would skip their flush.
 */
#include <flushproof.h>

struct mm_struct {
	void *pgd;
	spinlock_t page_table_lock;
	bool tlb_flush_batched;
};

static void flush_tlb_func(void *address)
{
	fp_flush_tlb(FP_ALL, (unsigned long)address, 0);
}

static void flush_tlb(unsigned long address)
{
	on_each_cpu(flush_tlb_func, (void *)address, true);
}

static void try_to_unmap(struct mm_struct *mm, fp_pte_t *pte)
{
	spin_lock(&mm->page_table_lock);
	if (xchg(pte, 0))
		mm->tlb_flush_batched = true;
	spin_unlock(&mm->page_table_lock);
}

static void try_to_unmap_flush(void)
{
	flush_tlb(FP_ALL);
}

static void flush_tlb_batched_pending(struct mm_struct *mm)
{
	if (mm->tlb_flush_batched) {
		flush_tlb(FP_ALL);
		mm->tlb_flush_batched = false;
	}
}

/* Returns whether there was a PTE to change. */
static bool change_protection(struct mm_struct *mm, fp_pte_t *pte, unsigned long address,
			      unsigned int rights)
{
	void *page;

	spin_lock(&mm->page_table_lock);
	flush_tlb_batched_pending(mm);
	page = fp_pte_page(READ_ONCE(*pte));
	if (page)
		WRITE_ONCE(*pte, fp_pte(page, rights));
	spin_unlock(&mm->page_table_lock);

	if (page)
		flush_tlb(address);
	return page;
}
