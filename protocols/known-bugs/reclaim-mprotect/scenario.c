// flushproof: --arch x86 --cpus 2 --memory sc
/*
 * mprotect() makes a page read-only while reclaim unmaps it and puts off the flush.
 *
 * Once mprotect() has returned, no CPU may write to the page. A read-only entry may stay until
 * reclaim flushes.
 */
#define ADDRESS 0x1000

static struct mm_struct mm;
static fp_pte_t *pte;
static void *page;

static FP_GHOST bool batched;

void fp_setup(void)
{
	mm.pgd = fp_alloc_table("root");
	page = fp_alloc_page("page");
	pte = fp_map(mm.pgd, ADDRESS, page, FP_READ | FP_WRITE);
}

static void reclaim(void)
{
	try_to_unmap(&mm, pte);
	batched = true;
	try_to_unmap_flush();
	batched = false;
	fp_free_page(page);
}

static void mprotect(void)
{
	bool changed;

	fp_retire(mm.pgd, ADDRESS);
	changed = change_protection(&mm, pte, ADDRESS, FP_READ);
	fp_promise(mm.pgd);
	if (batched && changed)
		fp_cover("the read-only PTE is in an unflushed batch");
	if (batched && !changed)
		fp_cover("the writable PTE is in an unflushed batch");
}

void fp_main(unsigned int cpu)
{
	fp_load_root(mm.pgd, 0, FP_FLUSH);
	if (cpu == 0)
		reclaim();
	else if (cpu == 1)
		mprotect();
	fp_enter_user(mm.pgd);
}
