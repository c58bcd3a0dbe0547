/*
 * mremap() and truncation. Whoever clears a PTE flushes it, so whoever finds a PTE clear under its
 * lock takes it that no TLB holds it.
 */
#include <flushproof.h>

/* Where a file's page may be mapped. */
struct mapping {
	unsigned long address;
	fp_pte_t *pte;
	spinlock_t ptl;
};

static void flush_tlb_func(void *address)
{
	fp_flush_tlb(FP_ALL, (unsigned long)address, 0);
}

static void flush_tlb_page(unsigned long address)
{
	on_each_cpu(flush_tlb_func, (void *)address, true);
}

static void move_ptes(struct mapping *old, struct mapping *new)
{
	fp_pte_t pte;

	spin_lock(&old->ptl);
	spin_lock(&new->ptl);
	pte = xchg(old->pte, 0);
	if (pte) {
		WRITE_ONCE(*new->pte, pte);
		flush_tlb_page(old->address);
	}
	spin_unlock(&new->ptl);
	spin_unlock(&old->ptl);
}

/* Returns whether the page was mapped there. */
static bool zap_pte(struct mapping *mapping)
{
	bool mapped;

	spin_lock(&mapping->ptl);
	mapped = xchg(mapping->pte, 0);
	if (mapped)
		flush_tlb_page(mapping->address);
	spin_unlock(&mapping->ptl);
	return mapped;
}
