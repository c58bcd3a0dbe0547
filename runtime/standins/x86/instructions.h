/* What the inline assembly of an x86 tree does (R5, R6). A fault is an assertion. */
#ifndef FP_STANDIN_INSTRUCTIONS_H
#define FP_STANDIN_INSTRUCTIONS_H

#include <linux/kernel.h>

#define FP_CR3_PCID GENMASK(11, 0)
#define FP_CR3_NO_FLUSH BIT(63)
#define FP_CR4_PGE BIT(7)
#define FP_CR4_PCIDE BIT(17)

static FP_GHOST DEFINE_PER_CPU(unsigned long, fp_cr3);
static FP_GHOST DEFINE_PER_CPU(unsigned long, fp_cr4);

static inline bool fp_has_pcids(void)
{
	return __this_cpu_read(fp_cr4) & FP_CR4_PCIDE;
}

FP_ASM("mov %0,%cr3") static void fp_write_cr3(unsigned long value)
{
	fp_assert(fp_has_pcids() || !(value & (FP_CR3_NO_FLUSH | FP_CR3_PCID)));
	fp_load_root((void *)(value & GENMASK(51, 12)), value & FP_CR3_PCID,
		     value & FP_CR3_NO_FLUSH ? 0 : FP_FLUSH);
	__this_cpu_write(fp_cr3, value & ~FP_CR3_NO_FLUSH);
}

/* Changing PGE, or turning PCIDs off, drops everything. */
FP_ASM("mov %0,%cr4") static void fp_write_cr4(unsigned long value)
{
	unsigned long old = __this_cpu_read(fp_cr4);

	if ((old ^ value) & FP_CR4_PGE || old & ~value & FP_CR4_PCIDE)
		fp_flush_tlb(FP_ALL, FP_ALL, 0);
	__this_cpu_write(fp_cr4, value);
}

/* clang-format off */
FP_ASM("mov %cr3,%0") static unsigned long fp_read_cr3(void *order) { return __this_cpu_read(fp_cr3); }
FP_ASM("mov %cr4,%0") static unsigned long fp_read_cr4(void *order) { return __this_cpu_read(fp_cr4); }
FP_ASM("invlpg (%0)") static void fp_invlpg(unsigned long va) { fp_flush_tlb(FP_ALL, va, 0); }
FP_ASM("mfence") static void fp_mfence(void) { mb(); }
/* clang-format on */

/* Type 3 spares global entries, so it goes through the PCIDs that Linux uses, one by one. */
FP_ASM("invpcid %0, %1") static void fp_invpcid(const u64 *descriptor, unsigned long type)
{
	unsigned long pcid = descriptor[0];

	fp_assert(type <= 3 && pcid <= FP_CR3_PCID && (type >= 2 || !pcid || fp_has_pcids()));
	if (type == 3) {
		for (pcid = 0; pcid < 16; pcid++)
			fp_flush_tlb(pcid % 8 | pcid / 8 << 11, FP_ALL, 0);
	} else {
		fp_flush_tlb(type == 2 ? FP_ALL : pcid, type == 0 ? descriptor[1] : FP_ALL, 0);
	}
}

#endif
