/* Flushes one page on a set of harts, which may include the caller. One request at a time. */
#include <kernel/riscv.h>
#include <kernel/vm.h>

static vaddr_t address;
static atomic_t pending;

void shootdown(cpumask_t harts, vaddr_t va)
{
	address = va;
	atomic_store_explicit(&pending, harts, memory_order_release);
	io_fence();
	for (hart_t hart = 0; hart < MAX_HARTS; hart++) {
		if (harts & HART_BIT(hart))
			send_ipi(hart);
	}
	while (atomic_load_explicit(&pending, memory_order_acquire))
		;
}

void shootdown_interrupt(hart_t self)
{
	/* The interrupt itself orders nothing. */
	while (!(atomic_load_explicit(&pending, memory_order_acquire) & HART_BIT(self)))
		;
	flush_page(address);
	atomic_fetch_and_explicit(&pending, ~HART_BIT(self), memory_order_release);
}
