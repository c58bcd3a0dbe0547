/* Address spaces, in Sv39. The kernel maps physical memory one to one. */
#include <kernel/riscv.h>
#include <kernel/vm.h>

static void *target_of(pte_t pte)
{
	return (void *)(pte >> 10 << PAGE_SHIFT);
}

static pte_t *leaf_of(pte_t *table, vaddr_t va)
{
	for (int shift = 30; shift > PAGE_SHIFT; shift -= 9)
		table = target_of(table[va >> shift & 511]);
	return &table[va >> PAGE_SHIFT & 511];
}

void space_activate(struct space *space, hart_t self)
{
	atomic_fetch_or_explicit(&space->harts, HART_BIT(self), memory_order_relaxed);
	/* Or the walker could read the tables before other harts see that this one has joined. */
	atomic_thread_fence(memory_order_seq_cst);
	write_satp(SATP_SV39 | (uintptr_t)space->root >> PAGE_SHIFT);
	flush_all();
}

void *space_unmap(struct space *space, vaddr_t va)
{
	pte_t *leaf = leaf_of(space->root, va);
	void *page = target_of(*leaf);

	*leaf = 0;
	/* A hart that joins too late for the load below must find the entry gone. */
	atomic_thread_fence(memory_order_seq_cst);
	shootdown(atomic_load_explicit(&space->harts, memory_order_relaxed), va);
	return page;
}
