/* Stand-in: addresses and page numbers. */
#define PFN_DOWN(address) ((address) >> PAGE_SHIFT)
#define PFN_UP(address) PFN_DOWN((address) + PAGE_SIZE - 1)
#define PFN_ALIGN(address) ALIGN((unsigned long)(address), PAGE_SIZE)
#define PFN_PHYS(pfn) ((phys_addr_t)(pfn) << PAGE_SHIFT)
#define PHYS_PFN(address) ((unsigned long)PFN_DOWN(address))
