/* With --tree, this takes the place of kernel.c. */
#ifndef EXTRAS
#define EXTRAS (!FP_SOLVER && SBI && RCU && FP_CPUS > 1) /* the races of extras.h */
#endif
#ifndef FP_LEVELS
#define FP_LEVELS 5 /* Sv57; 3 and 4 work too */
#endif

/* Linux has that name too. */
#pragma push_macro("RCU")
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wfinal-macro" /* -D RCU keeps its effect */
#undef RCU
#pragma clang diagnostic pop
#include <flushproof/linux.h>
#pragma pop_macro("RCU")

#include "mm/internal.h"

FP_LINK("arch/riscv/mm/pgtable.c mm/gup.c mm/memory.c mm/mm_init.c mm/pgtable-generic.c");

/* These are static. */
unsigned long gup_fast(unsigned long start, unsigned long end, unsigned int flags,
		       struct page **pages);
void gup_put_folio(struct folio *folio, int references, unsigned int flags);

#define gup_put_page(page, gup_flags) gup_put_folio(page_folio(page), 1, gup_flags)

static void *data;
#define data_page (*virt_to_page(data))

static void release_page(struct page *page);

FP_REPLACES(__folio_put) static void release_folio(struct folio *folio)
{
	release_page(&folio->page);
}

/* The page is anonymous, and this mm's alone. */
static void boot(void)
{
	fp_boot(0);
	data_page.mapping = (void *)1;
	SetPageAnonExclusive(&data_page);
}
