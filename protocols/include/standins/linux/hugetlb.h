/* Stand-in: there are no large pages (R11). */
#define is_vm_hugetlb_page(vma) false
#define pgd_write(pgd) (BUG(), false)
#define huge_page_shift(hstate) (BUG(), 0)
