/* Stand-in: the fields of an address space that switching and flushing use. */
#ifndef FP_STANDIN_MM_TYPES_H
#define FP_STANDIN_MM_TYPES_H

#include <asm/mmu.h>
#include <linux/kernel.h>

#define PAGE_SHIFT 12
#define PAGE_SIZE (1UL << PAGE_SHIFT)
#define virt_to_pfn(address) ((unsigned long)(address) >> PAGE_SHIFT)

struct mm_struct {
	void *pgd;
	cpumask_t mm_cpumask;
	atomic_t membarrier_state;
	mm_context_t context;
};

extern struct mm_struct init_mm;

#define mm_cpumask(mm) (&(mm)->mm_cpumask)

#endif
