#ifndef KERNEL_RISCV_H
#define KERNEL_RISCV_H

#include <kernel/types.h>

#define PAGE_SHIFT 12
#define SATP_SV39 (8UL << 60)

static inline void write_satp(uint64_t value)
{
	__asm__ volatile("csrw satp, %0" : : "r"(value) : "memory");
}

static inline void flush_all(void)
{
	__asm__ volatile("sfence.vma zero, zero" : : : "memory");
}

static inline void flush_page(vaddr_t va)
{
	__asm__ volatile("sfence.vma %0, zero" : : "r"(va) : "memory");
}

/* Orders stores to memory before stores to a device. */
static inline void io_fence(void)
{
	__asm__ volatile("fence w, o" : : : "memory");
}

#endif
