// flushproof: --arch arm64 --cpus 2 --memory sc
/*
 * A task unmaps a page, and may move to another CPU at any point.
 *
 * The other CPUs have run the same process, so they may hold the old entry.
 */
#ifndef MOVES
#define MOVES 1
#endif

#define ADDRESS 0x1000

static fp_pte_t *pte;

void fp_setup(void)
{
	pmap.root = fp_alloc_table("root");
	pmap.asid = 1;
	pte = fp_map(pmap.root, ADDRESS, fp_alloc_page("page"), FP_READ | FP_WRITE);
}

void fp_main(unsigned int cpu)
{
	switch_in();
	if (cpu != 0)
		return;
	fp_migratable(MOVES, switch_out, switch_in);

	fp_retire(pmap.root, ADDRESS);
	pmap_remove(pte, ADDRESS);
	fp_promise(pmap.root);
	if (MOVES && smp_processor_id() != cpu)
		fp_cover("the task ends on another CPU");
	fp_enter_user(pmap.root);
}
