/* Stand-in: there is no device memory. */
#define get_dev_pagemap(pfn, pgmap) NULL
#define put_dev_pagemap(pgmap) ((void)0)
#define put_devmap_managed_folio_refs(folio, refs) false
#define is_pci_p2pdma_page(page) false
