/* The parts of Linux that the races enter by. Any other file is linked once a run needs it,
 * and one that is not configured is passed over. */
#ifndef FP_LEVELS
#define FP_LEVELS (CONFIG_PGTABLE_LEVELS < 4 ? CONFIG_PGTABLE_LEVELS : 4)
#endif

#include <flushproof/entry.h>
#include <flushproof/linux.h>
#include <linux/mman.h>
#include <linux/mmu_context.h>
#include <linux/swap.h>
#include <linux/vmalloc.h>

FP_LINK("kernel/delayacct.c kernel/events/uprobes.c kernel/fork.c lib/idr.c lib/maple_tree.c "
	"lib/rbtree.c lib/xarray.c");
FP_LINK("mm/filemap.c mm/folio-compat.c mm/folio.c mm/gup.c mm/huge_memory.c mm/hugetlb.c "
	"mm/interval_tree.c mm/khugepaged.c mm/ksm.c mm/madvise.c mm/memcontrol.c "
	"mm/memory-tiers.c mm/memory.c mm/mempolicy.c mm/mm_init.c mm/mmap.c mm/mmap_lock.c "
	"mm/mmu_gather.c mm/mprotect.c mm/mremap.c mm/mseal.c mm/page_io.c "
	"mm/page_vma_mapped.c mm/pagewalk.c mm/pgtable-generic.c mm/rmap.c mm/swap.c "
	"mm/swap_state.c mm/util.c mm/vma.c mm/vma_init.c mm/vmalloc.c mm/vmscan.c");
FP_LINK("arch/arm64/kernel/cpuinfo.c arch/arm64/mm/copypage.c arch/arm64/mm/fault.c "
	"arch/arm64/mm/contpte.c arch/arm64/mm/flush.c arch/arm64/mm/mmap.c arch/arm64/mm/mmu.c "
	"arch/arm64/mm/pgd.c");
FP_LINK("arch/riscv/mm/cacheflush.c arch/riscv/mm/pgtable.c arch/riscv/mm/tlbflush.c");
FP_LINK("arch/x86/kernel/ldt.c arch/x86/mm/fault.c arch/x86/mm/init_64.c arch/x86/mm/pgprot.c "
	"arch/x86/mm/pgtable.c");

/* These are static. */
long __do_sys_mprotect(unsigned long start, size_t length, unsigned long rights);
long __do_sys_mremap(unsigned long start, unsigned long old_length, unsigned long new_length,
		     unsigned long flags, unsigned long target);
struct mm_struct *dup_mm(struct task_struct *task, struct mm_struct *old);
unsigned long reclaim_pages(struct list_head *folios);
int vmap_pages_range_noflush(unsigned long start, unsigned long end, pgprot_t rights,
			     struct page **pages, unsigned int shift, gfp_t gfp);
void use_global_asid(struct mm_struct *mm);

/* Every mapping here is at a fixed address. */
FP_REPLACES(get_unmapped_area)
FP_REPLACES(__get_unmapped_area)
static unsigned long place_as_asked(struct file *file, unsigned long address)
{
	return address;
}

/* What the LRU code would do, once it has drained its batch. */
FP_REPLACES(folio_mark_lazyfree)
FP_REPLACES(mark_page_lazyfree) static void make_lazyfree(struct folio *folio)
{
	folio_clear_swapbacked(folio);
}
