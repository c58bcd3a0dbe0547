/* Stand-in: there are no large pages (R11). */
#ifndef FP_STANDIN_HUGETLB_H
#define FP_STANDIN_HUGETLB_H

#ifdef CONFIG_HUGETLB_PAGE
#include <linux/mm.h>

/* A protocol may still let a small page stand for a large one, and then defines hstate_vma(). */
struct hstate {
	unsigned long fp_size;
};
struct hstate *hstate_vma(struct vm_area_struct *vma);

#define is_vm_hugetlb_page(vma) (!!((vma)->vm_flags & VM_HUGETLB))
#define huge_page_size(hstate) ((hstate)->fp_size)
#define huge_page_shift(hstate) ilog2(huge_page_size(hstate))
#else
#define is_vm_hugetlb_page(vma) false
#define huge_page_shift(hstate) (BUG(), 0)
#endif

#define pgd_write(pgd) (BUG(), false)

#endif
