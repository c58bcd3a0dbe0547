/* The first CPU to map a rewritten page executable flushes every icache. A flag spares the rest. */
#include <flushproof.h>

#define PG_dcache_clean 0

struct page {
	unsigned long flags;
	void *address;
};

static void ipi_remote_fence_i(void *unused)
{
	fp_flush_icache(0);
}

static void flush_icache_all(void)
{
	on_each_cpu(ipi_remote_fence_i, NULL, true);
}

static void flush_icache_pte(struct page *page)
{
	if (!test_bit(PG_dcache_clean, &page->flags)) {
		flush_icache_all();
		set_bit(PG_dcache_clean, &page->flags);
	} else {
		fp_cover("a CPU finds the page clean");
	}
}

static void map_executable(fp_pte_t *pte, struct page *page)
{
	flush_icache_pte(page);
	WRITE_ONCE(*pte, fp_pte(page->address, FP_READ | FP_EXEC));
}
