// flushproof: --arch arm64 --cpus 1 --memory sc
/*
 * Three address spaces share two ASIDs: A runs, B runs, A is destroyed, and C gets its ASID.
 *
 * Each has a page of its own at the same address.
 */
#ifndef FREE_ROOT
#define FREE_ROOT 0 /* 1: A's root is freed, and C's is the same page */
#endif
#ifndef FREE_TABLE
#define FREE_TABLE 0 /* 1: A's leaf table is freed */
#endif

#define ADDRESS 0x1000

static struct domain a, b, c;
static void *a_table, *c_table;

static void *table_of(void *root)
{
	return fp_pte_page(*fp_slot(root, 1, ADDRESS));
}

void fp_setup(void)
{
	domain_init(&a, fp_alloc_table("A's root"));
	domain_init(&b, fp_alloc_table("B's root"));
	fp_map(a.root, ADDRESS, fp_alloc_page("A's page"), FP_READ | FP_WRITE);
	fp_map(b.root, ADDRESS, fp_alloc_page("B's page"), FP_READ | FP_WRITE);
	a_table = table_of(a.root);
	c_table = fp_alloc_table("C's table");
	*fp_slot(c_table, 0, ADDRESS) = fp_pte(fp_alloc_page("C's page"), FP_READ | FP_WRITE);
}

static void run(struct domain *domain)
{
	domain_switch(domain);
	fp_enter_user(domain->root);
	fp_leave_user();
}

void fp_main(unsigned int cpu)
{
	if (cpu != 0)
		return;
	run(&a);
	run(&b);

	domain_deinit(&a);
	if (FREE_ROOT)
		fp_free_page(a.root);
	domain_init(&c, fp_alloc_table("C's root"));
	if (FREE_TABLE)
		fp_free_page(a_table);
	fp_assert(c.asid == a.asid && (c.root == a.root) == FREE_ROOT);

	*fp_slot(c.root, 1, ADDRESS) = fp_pte(c_table, FP_TABLE);
	wmb();
	run(&c);
}
