#ifndef KERNEL_VM_H
#define KERNEL_VM_H

#include <kernel/types.h>

struct space {
	pte_t *root;
	atomic_t harts; /* those that have loaded it */
};

void space_activate(struct space *space, hart_t self);
/* Gives the page, which no hart can reach any more. The caller holds the kernel's VM lock. */
void *space_unmap(struct space *space, vaddr_t va);

void shootdown(cpumask_t harts, vaddr_t va);
void shootdown_interrupt(hart_t self);

/* From the interrupt controller's driver. The target calls shootdown_interrupt(). */
void send_ipi(hart_t target);

#endif
