/*
 * What one thread does to the mm, through Linux's own entry points. Each retires what its contract
 * takes away, and promises when it returns. A page or table that is freed too soon needs no such
 * word.
 */

/* Wider than 32 bits, and not at the start of its PTE table. */
#define TABLE 0x2a00400000UL
#define AREA (TABLE + PAGE_SIZE)
#define ELSEWHERE (AREA + 2 * PMD_SIZE)
#define PAGES(count) ((count) * PAGE_SIZE)
/* Too long for x86 or RISC-V to flush page by page. */
#define LONG_RANGE PAGES(70)
#define READ_WRITE (PROT_READ | PROT_WRITE)

static struct mm_struct *mm, *child_mm;
/* Traces name things by these. */
static struct vm_area_struct *vma;
static spinlock_t *pte_lock, *pmd_table_lock;
/* The one at AREA. */
static struct page *page;

static void map(unsigned long start, unsigned long length)
{
	int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_NORESERVE;

	fp_assert(vm_mmap(NULL, start, length, READ_WRITE, flags, 0) == start);
}

static void write_fault(unsigned long address)
{
	struct mm_struct *own = current->mm;

	mmap_read_lock(own);
	fp_assert(!(handle_mm_fault(vma_lookup(own, address), address,
				    FAULT_FLAG_WRITE | FAULT_FLAG_USER, NULL) &
		    VM_FAULT_ERROR));
	mmap_read_unlock(own);
}

/* Its first page and its last are present. */
static void map_area(unsigned long length)
{
	map(AREA, length);
	write_fault(AREA);
	if (length > PAGE_SIZE)
		write_fault(AREA + length - PAGE_SIZE);
}

/* A neighbour keeps the tables that it lies under. */
static void map_one_page(void)
{
	map_area(PAGE_SIZE);
	map(AREA + PAGES(100), PAGE_SIZE);
}

static void map_pages(void)
{
	map_area(PAGES(3));
	write_fault(AREA + PAGE_SIZE);
	map(AREA + PAGES(3), PAGE_SIZE);
}

static void map_long_range(void)
{
	map_area(LONG_RANGE);
	map(AREA + PAGES(100), PAGE_SIZE);
}

static void map_own_table(void)
{
	map_area(PAGE_SIZE);
	map(ELSEWHERE, PAGE_SIZE);
}

static void map_own_tables(void)
{
	map_area(PAGE_SIZE);
}

static void map_whole_table(void)
{
	map(TABLE, PMD_SIZE);
	write_fault(AREA);
}

static void map_read_only(void)
{
	map_one_page();
	fp_assert(!__do_sys_mprotect(AREA, PAGE_SIZE, PROT_READ));
}

static void map_beside_closed_page(void)
{
	map_pages();
	fp_assert(!__do_sys_mprotect(AREA + PAGE_SIZE, PAGE_SIZE, PROT_NONE));
}

static void map_shared_with_child(void)
{
	map_one_page();
	child_mm = dup_mm(current, mm);
}

static pud_t *pud_at(unsigned long address)
{
	return pud_offset(p4d_offset(pgd_offset(mm, address), address), address);
}

static struct page *page_at(unsigned long address)
{
	if (pud_leaf(*pud_at(address)))
		return pud_page(*pud_at(address));
	if (pmd_leaf(*pmd_off(mm, address)))
		return pmd_page(*pmd_off(mm, address));
	return pte_page(*pte_offset_kernel(pmd_off(mm, address), address));
}

/* Its PTE is writable, but not dirty. */
static void map_clean(void)
{
	map_one_page();
	fp_assert(!do_madvise(mm, AREA, PAGE_SIZE, MADV_FREE));
}

/* Reclaim can drop such a page without swap. It has isolated it already. */
static void map_freeable(void)
{
	map_clean();
	get_page(page_at(AREA));
}

static void map_new_code(void)
{
	map_one_page();
	/* There a page that was never executable can't have been fetched from. */
	if (!IS_ENABLED(CONFIG_X86))
		fp_write_code(page_address(page_at(AREA)));
	fp_promise(NULL);
}

static void unmap(unsigned long length)
{
	fp_retire(mm->pgd, length > PAGE_SIZE ? FP_ALL : AREA);
	fp_assert(!vm_munmap(AREA, length));
	fp_promise(mm->pgd);
}

static void unmap_page(void)
{
	unmap(PAGE_SIZE);
}

static void unmap_pages(void)
{
	unmap(PAGES(3));
}

static void unmap_long_range(void)
{
	unmap(LONG_RANGE);
}

static void discard(unsigned long start, unsigned long length)
{
	fp_retire(mm->pgd, AREA);
	fp_assert(!do_madvise(mm, start, length, MADV_DONTNEED));
	fp_promise(mm->pgd);
}

static void discard_page(void)
{
	discard(AREA, PAGE_SIZE);
}

static void discard_table(void)
{
	discard(TABLE, PMD_SIZE);
}

static void protect(unsigned long rights)
{
	fp_retire(current->mm->pgd, AREA);
	fp_assert(!__do_sys_mprotect(AREA, PAGE_SIZE, rights));
	fp_promise(current->mm->pgd);
}

static void forbid_writes(void)
{
	protect(PROT_READ);
}

static void protect_and_open(void)
{
	fp_retire(mm->pgd, AREA);
	fp_assert(!__do_sys_mprotect(AREA, 2 * PAGE_SIZE, PROT_READ));
	fp_promise(mm->pgd);
}

static void allow_writes(void)
{
	protect(READ_WRITE);
}

static void allow_execution(void)
{
	protect(PROT_READ | PROT_EXEC);
}

static void move(unsigned long start, unsigned long length)
{
	unsigned long target = start + (ELSEWHERE - AREA);

	fp_retire(mm->pgd, AREA);
	fp_assert(__do_sys_mremap(start, length, length, MREMAP_MAYMOVE | MREMAP_FIXED, target) ==
		  target);
	fp_promise(mm->pgd);
}

static void move_page(void)
{
	move(AREA, PAGE_SIZE);
}

static void move_table(void)
{
	move(TABLE, PMD_SIZE);
}

static void fork_process(void)
{
	fp_retire(mm->pgd, FP_ALL);
	fp_assert(dup_mm(current, mm));
	fp_promise(mm->pgd);
}

static void copy_on_write(void)
{
	fp_retire(mm->pgd, AREA);
	write_fault(AREA);
	fp_promise(mm->pgd);
}

static void reclaim(void)
{
	LIST_HEAD(isolated);

	list_add(&page->lru, &isolated);
	if (reclaim_pages(&isolated))
		fp_cover("a page is reclaimed");
}

/* The last thread goes on as a kernel thread, until the scheduler takes the mm from under it. */
static void exit_process(void)
{
	mmgrab(mm);
	local_irq_disable();
	current->mm = NULL;
	enter_lazy_tlb(mm, current);
	local_irq_enable();
	mmput(mm);
	fp_cover("an mm is torn down");
}
