/* Address spaces get their ASIDs round-robin, and a switch flushes nothing. */
#include <flushproof.h>

#define NR_ASIDS 2

struct domain {
	void *root;
	unsigned long asid;
};

static unsigned long last_asid;

static void domain_init(struct domain *domain, void *root)
{
	last_asid = last_asid % NR_ASIDS + 1;
	domain->asid = last_asid;
	domain->root = root;
}

static void domain_switch(struct domain *domain)
{
	fp_load_root(domain->root, domain->asid, 0);
}

/* No CPU has the domain loaded. */
static void domain_deinit(struct domain *domain)
{
	wmb();
	fp_flush_tlb(domain->asid, FP_ALL, FP_BROADCAST);
	fp_flush_wait();
}
