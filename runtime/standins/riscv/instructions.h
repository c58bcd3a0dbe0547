/* What the inline assembly of a RISC-V tree does. */
#ifndef FP_STANDIN_INSTRUCTIONS_H
#define FP_STANDIN_INSTRUCTIONS_H

#include <linux/kernel.h>

/* How many bits of satp's ASID field the hart implements. */
#ifndef FP_ASID_BITS
#define FP_ASID_BITS 0
#endif

/*
 * A register names one ASID, even if it holds -1. The hart ignores the ASID bits that it lacks.
 * Those above 16 are reserved, so with any of them set the fence promises nothing.
 */
static inline void fp_sfence_in(unsigned long asid, unsigned long va)
{
	if (asid <= 0xffff)
		fp_flush_tlb(asid & (BIT(FP_ASID_BITS) - 1), va, 0);
}

/* Likewise it names one page. */
#define FP_ONE_PAGE(va) ((va) & ~0xfffUL)

/* clang-format off */
FP_ASM("fence.i") static void fp_fence_i(void) { fp_flush_icache(0); }

FP_ASM("sfence.vma") FP_ASM("sfence.vma x0, x0") FP_ASM("sfence.vma zero, zero")
static void fp_sfence(void) { fp_flush_tlb(FP_ALL, FP_ALL, 0); }
FP_ASM("sfence.vma %0") FP_ASM("sfence.vma %0, x0") FP_ASM("sfence.vma %0, zero")
static void fp_sfence_va(unsigned long va) { fp_flush_tlb(FP_ALL, FP_ONE_PAGE(va), 0); }
FP_ASM("sfence.vma x0, %0") FP_ASM("sfence.vma zero, %0")
static void fp_sfence_asid(unsigned long asid) { fp_sfence_in(asid, FP_ALL); }
FP_ASM("sfence.vma %0, %1") static void fp_sfence_va_asid(unsigned long va, unsigned long asid)
{ fp_sfence_in(asid, FP_ONE_PAGE(va)); }

FP_ASM("fence rw,rw") FP_ASM("fence iorw,iorw") static void fp_fence_full(void) { mb(); }
FP_ASM("fence r,r") FP_ASM("fence ir,ir") static void fp_fence_read(void) { rmb(); }
FP_ASM("fence w,w") static void fp_fence_write(void) { smp_wmb(); }
FP_ASM("fence w,o") FP_ASM("fence ow,ow") static void fp_fence_device(void) { wmb(); }
FP_ASM("fence r,rw") static void fp_fence_acquire(void) { fp_builtin_fence(FP_FENCE_ACQUIRE); }
FP_ASM("fence rw,w") static void fp_fence_release(void) { fp_builtin_fence(FP_FENCE_RELEASE); }
/* clang-format on */

/* satp is CSR 0x180: the mode, then 16 bits of ASID, then 44 of the root's page number. */
static FP_GHOST DEFINE_PER_CPU(unsigned long, fp_satp);

FP_ASM("csrw 0x180, %0") static void fp_write_satp(unsigned long value)
{
	unsigned long asid = value >> 44 & (BIT(FP_ASID_BITS) - 1);

	fp_load_root((void *)((value & GENMASK(43, 0)) << 12), asid, 0);
	this_cpu_write(fp_satp, (value & ~GENMASK(59, 44)) | asid << 44);
}

FP_ASM("csrrw %0, 0x180, %1") static unsigned long fp_swap_satp(unsigned long value)
{
	unsigned long old = this_cpu_read(fp_satp);

	fp_write_satp(value);
	return old;
}

FP_ASM("csrr %0, 0x180") static unsigned long fp_read_satp(void)
{
	return this_cpu_read(fp_satp);
}

#endif
