/* arm64's broadcast invalidation, in a kernel that can preempt it. */
#include <flushproof.h>

struct pmap {
	void *root;
	unsigned long asid;
};

static struct pmap pmap;

static void pmap_remove(fp_pte_t *pte, unsigned long address)
{
	WRITE_ONCE(*pte, 0);
	wmb();
	fp_flush_tlb(pmap.asid, address, FP_LEAF | FP_BROADCAST);
	fp_flush_wait();
}

static void switch_out(void)
{
	/* R8: only this CPU can finish the broadcasts that the task began here. */
	fp_flush_wait();
}

static void switch_in(void)
{
	fp_load_root(pmap.root, pmap.asid, 0);
}
