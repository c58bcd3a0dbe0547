// flushproof: --arch riscv --cpus 2 --memory sc
/*
 * Processes fault on one page of a file at once, and each maps it executable.
 *
 * The page has been rewritten, and any icache may hold its old code.
 */
#define ADDRESS 0x1000

static struct page page;
static void *roots[NR_CPUS];
static fp_pte_t *ptes[NR_CPUS];

void fp_setup(void)
{
	unsigned int cpu;

	page.address = fp_alloc_page("text");
	for_each_possible_cpu(cpu) {
		roots[cpu] = fp_alloc_table("root");
		ptes[cpu] = fp_map(roots[cpu], ADDRESS, NULL, 0);
	}
	fp_write_code(page.address);
	fp_promise(NULL);
}

void fp_main(unsigned int cpu)
{
	fp_load_root(roots[cpu], 0, FP_FLUSH);
	map_executable(ptes[cpu], &page);
	fp_flush_tlb(FP_ALL, ADDRESS, 0); /* R3: the invalid entry may be cached */
	fp_enter_user(roots[cpu]);
}
