/* What the inline assembly of an arm64 tree does. */
#ifndef FP_STANDIN_INSTRUCTIONS_H
#define FP_STANDIN_INSTRUCTIONS_H

#include <linux/kernel.h>

/* TLBI's operand: 16 bits of ASID, 4 of hints, then 44 of the page number. */
#define FP_TLBI_ASID (operand >> 48)
#define FP_TLBI_VA ((operand & GENMASK(43, 0)) << 12)

/* clang-format off */
#define FP_TLBI(name, asid, va, how)								\
	FP_ASM("tlbi " #name ", %0") FP_ASM("tlbi " #name ", %{0:x}")				\
	static void fp_##name(unsigned long operand) { fp_flush_tlb(asid, va, how); }
#define FP_TLBI_FORMS(name, asid, va, how)							\
	FP_TLBI(name, asid, va, how) FP_TLBI(name##is, asid, va, how | FP_BROADCAST)

FP_TLBI_FORMS(aside1, FP_TLBI_ASID, FP_ALL, 0)
FP_TLBI_FORMS(vae1, FP_TLBI_ASID, FP_TLBI_VA, 0)
FP_TLBI_FORMS(vale1, FP_TLBI_ASID, FP_TLBI_VA, FP_LEAF)
FP_TLBI_FORMS(vaae1, FP_ALL, FP_TLBI_VA, 0)
FP_TLBI_FORMS(vaale1, FP_ALL, FP_TLBI_VA, FP_LEAF)
FP_ASM("tlbi vmalle1") static void fp_vmalle1(void) { fp_flush_tlb(FP_ALL, FP_ALL, 0); }
FP_ASM("tlbi vmalle1is") static void fp_vmalle1is(void)
{ fp_flush_tlb(FP_ALL, FP_ALL, FP_BROADCAST); }

FP_ASM("ic iallu") static void fp_iallu(void) { fp_flush_icache(0); }
FP_ASM("ic ialluis") static void fp_ialluis(void) { fp_flush_icache(FP_BROADCAST); }

FP_ASM("dmb ish") FP_ASM("dmb sy") static void fp_dmb(void) { smp_mb(); }
FP_ASM("dmb ishld") FP_ASM("dsb ishld") FP_ASM("dsb ld") static void fp_dmb_ld(void) { smp_rmb(); }
FP_ASM("dmb ishst") static void fp_dmb_st(void) { smp_wmb(); }
/* R7, R8: each of these drains, but only a full DSB of every CPU finishes a broadcast. */
FP_ASM("dsb ishst") FP_ASM("dsb st") FP_ASM("dsb nshst") FP_ASM("dsb nsh")
static void fp_dsb_st(void) { wmb(); }
FP_ASM("dsb ish") FP_ASM("dsb sy") static void fp_dsb(void) { fp_flush_wait(); }
/* clang-format on */

/* TTBR0 has the root, and TTBR1 the ASID. */
struct fp_ttbrs {
	unsigned long ttbr0, ttbr1;
};

static FP_GHOST DEFINE_PER_CPU(struct fp_ttbrs, fp_written);
static FP_GHOST DEFINE_PER_CPU(struct fp_ttbrs, fp_in_use);

static inline void fp_load_ttbrs(const struct fp_ttbrs *pair)
{
	fp_load_root((void *)(pair->ttbr0 & GENMASK(47, 1)), pair->ttbr1 >> 48, 0);
}

static inline bool fp_ttbrs_pending(void)
{
	const struct fp_ttbrs *written = this_cpu_ptr(&fp_written);
	const struct fp_ttbrs *in_use = this_cpu_ptr(&fp_in_use);

	return written->ttbr0 != in_use->ttbr0 || written->ttbr1 != in_use->ttbr1;
}

/* R6: the old pair stays in use until the ISB, but each pair on the way there may fill too. */
static inline struct fp_ttbrs *fp_overwrite_ttbrs(void)
{
	struct fp_ttbrs *written = this_cpu_ptr(&fp_written);

	if (written->ttbr0 && fp_ttbrs_pending()) {
		fp_load_ttbrs(written);
		fp_load_ttbrs(this_cpu_ptr(&fp_in_use));
	}
	return written;
}

FP_ASM("isb") static void fp_isb(void)
{
	if (!fp_ttbrs_pending())
		return;
	fp_load_ttbrs(this_cpu_ptr(&fp_written));
	*this_cpu_ptr(&fp_in_use) = *this_cpu_ptr(&fp_written);
}

/* R17: so is the return to user mode. */
#define fp_enter_user(root) (fp_isb(), fp_enter_user(root))

/* clang-format off */
FP_ASM("msr ttbr0_el1, %0") static void fp_write_ttbr0(u64 v) { fp_overwrite_ttbrs()->ttbr0 = v; }
FP_ASM("msr ttbr1_el1, %0") static void fp_write_ttbr1(u64 v) { fp_overwrite_ttbrs()->ttbr1 = v; }
FP_ASM("mrs %0, ttbr0_el1") static u64 fp_ttbr0(void) { return this_cpu_read(fp_written.ttbr0); }
FP_ASM("mrs %0, ttbr1_el1") static u64 fp_ttbr1(void) { return this_cpu_read(fp_written.ttbr1); }
/* clang-format on */

#endif
