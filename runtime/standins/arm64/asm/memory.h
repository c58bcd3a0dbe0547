/* Stand-in: a kernel address is its own physical address. */
#define virt_to_phys(address) ((phys_addr_t)(address))
#define phys_to_virt(address) ((void *)(address))
#define __pa virt_to_phys
#define __pa_symbol virt_to_phys
#define __va phys_to_virt
#define lm_alias(address) (address)
