/* The operations on large pages, and on the kernel's own mappings. */

#define GIGANTIC (TABLE & PUD_MASK)
#define KERNEL_AREA (VMALLOC_START + PAGE_SIZE)
/* Each PTE of a folio may be late, so a larger one has too many orders for weak memory. */
#define FOLIO_ORDER 2

static void map_with_order(unsigned int order)
{
#if defined(CONFIG_TRANSPARENT_HUGEPAGE) && !FP_BEFORE(6, 12)
	transparent_hugepage_flags = BIT(TRANSPARENT_HUGEPAGE_REQ_MADV_FLAG);
	huge_anon_orders_madvise = BIT(order);
#endif
	map(TABLE, PMD_SIZE);
	fp_assert(!do_madvise(mm, TABLE, PMD_SIZE, MADV_HUGEPAGE));
	write_fault(AREA);
	map(ELSEWHERE, PAGE_SIZE);
	fp_assert(compound_order(compound_head(page_at(AREA))) == order);
}

static void map_huge_page(void)
{
	map_with_order(PMD_SHIFT - PAGE_SHIFT);
}

static void map_folio(void)
{
	map_with_order(FOLIO_ORDER);
}

static void discard_folio(void)
{
	fp_retire(mm->pgd, FP_ALL);
	discard(TABLE, PAGES(1 << FOLIO_ORDER));
}

/*
 * To change one of the pieces, arm64 rewrites 16 contiguous PTEs, which has too many orders. So
 * there only the VMA is split, and the huge PMD with it.
 */
static void split_huge_mapping(void)
{
	if (IS_ENABLED(CONFIG_ARM64_CONTPTE))
		fp_assert(!do_madvise(mm, TABLE, PAGES(16), MADV_DONTFORK));
	else
		discard_page();
	fp_assert(!pmd_leaf(*pmd_off(mm, AREA)));
	fp_cover("a huge page is split");
}

static void protect_all(unsigned long length)
{
	fp_retire(mm->pgd, FP_ALL);
	fp_assert(!__do_sys_mprotect(TABLE, length, PROT_READ));
	fp_promise(mm->pgd);
}

static void protect_huge_page(void)
{
	protect_all(PMD_SIZE);
}

static void protect_folio(void)
{
	protect_all(PAGES(1 << FOLIO_ORDER));
}

/* Only hugetlbfs and DAX map a PUD, and both need a file. So this one is made and removed by hand.
 */
static void map_gigantic_page(void)
{
	struct page *head = alloc_pages(GFP_TRANSHUGE, PUD_SHIFT - PAGE_SHIFT);
	pud_t *slot = pud_alloc(mm, p4d_alloc(mm, pgd_offset(mm, AREA), AREA), AREA);

	map(GIGANTIC, PUD_SIZE);
#ifdef CONFIG_TRANSPARENT_HUGEPAGE
	/* A leaf looks alike at both levels. */
	pmd_t leaf = pmd_mkhuge(pfn_pmd(page_to_pfn(head), PAGE_SHARED));

	set_pud(slot, __pud(pmd_val(pmd_mkyoung(pmd_mkdirty(leaf)))));
#endif
}

static void unmap_gigantic_page(void)
{
	fp_retire(mm->pgd, AREA);
	pud_clear(pud_at(AREA));
	flush_tlb_range(vma, GIGANTIC, GIGANTIC + PUD_SIZE);
	fp_promise(mm->pgd);
	put_page(page);
}

#ifdef CONFIG_ARM64
static void load_kernel_root(void *unused)
{
	sysreg_clear_set(ttbr1_el1, 0, virt_to_phys(init_mm.pgd));
	isb();
}
#endif

static void map_in_kernel(void)
{
	struct page *pages[] = {alloc_page(GFP_HIGHUSER_MOVABLE), alloc_page(GFP_HIGHUSER_MOVABLE)};

	map_one_page();
	fp_assert(!vmap_pages_range_noflush(KERNEL_AREA, KERNEL_AREA + PAGES(2), PAGE_KERNEL, pages,
					    PAGE_SHIFT, GFP_KERNEL));
#ifdef CONFIG_ARM64
	for (unsigned int cpu = 0; cpu < FP_CPUS; cpu++)
		fp_on_cpu(cpu, load_kernel_root, NULL);
#else
	*pgd_offset(mm, KERNEL_AREA) = *pgd_offset_k(KERNEL_AREA);
#endif
}

static void unmap_in_kernel(void)
{
	fp_retire(init_mm.pgd, FP_ALL);
	vunmap_range(KERNEL_AREA, KERNEL_AREA + PAGES(2));
	fp_promise(NULL);
}
