/* Stand-in: the fields of an address space and a page that switching, flushing and pinning use. */
#ifndef FP_STANDIN_MM_TYPES_H
#define FP_STANDIN_MM_TYPES_H

#include <asm/mmu.h>
#include <linux/kernel.h>
#include <linux/seqlock.h>

#define PAGE_SHIFT 12
#define PAGE_SIZE (1UL << PAGE_SHIFT)
#define PAGE_MASK (~(PAGE_SIZE - 1))
#define virt_to_pfn(address) ((unsigned long)(address) >> PAGE_SHIFT)

struct page {
	unsigned long flags;
	struct address_space *mapping;
	atomic_t _refcount;
};

/* Each is one small page (R11). */
struct folio {
	union {
		struct page page;
		struct {
			unsigned long flags;
			struct address_space *mapping;
			atomic_t _refcount, _pincount;
		};
	};
};

struct vm_userfaultfd_ctx {
};

struct vm_area_struct {
	struct mm_struct *vm_mm;
	unsigned long vm_start, vm_end, vm_flags;
};

struct mm_struct {
	void *pgd;
	cpumask_t mm_cpumask;
	atomic_t membarrier_state;
	mm_context_t context;
	unsigned long flags;
	spinlock_t mmap_lock;
	spinlock_t page_table_lock;
	seqcount_t write_protect_seq;
};

enum {
	FOLL_WRITE = 1 << 0,
	FOLL_GET = 1 << 1,
	FOLL_FORCE = 1 << 3,
	FOLL_NOFAULT = 1 << 5,
	FOLL_LONGTERM = 1 << 8,
	FOLL_PCI_P2PDMA = 1 << 10,
	FOLL_HONOR_NUMA_FAULT = 1 << 12,
};

struct mmu_gather;

extern struct mm_struct init_mm;

#define mm_cpumask(mm) (&(mm)->mm_cpumask)

#endif
