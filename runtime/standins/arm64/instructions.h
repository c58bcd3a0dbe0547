/* What the inline assembly of an arm64 tree does. */
#ifndef FP_STANDIN_INSTRUCTIONS_H
#define FP_STANDIN_INSTRUCTIONS_H

#include <linux/kernel.h>

/* TLBI's operand: 16 bits of ASID, 4 of hints, then 44 of the page number. */
#define FP_TLBI_ASID (operand >> 48)
#define FP_TLBI_VA ((unsigned long)((long)(operand << 20) >> 8))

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

/* TTBR0 has the root and TTBR1 the ASID. One word holds both, which makes for a quicker search. */
#define FP_TTBR_ROOT GENMASK(47, 2)
#define FP_TTBR_ASID GENMASK(63, 48)
#define FP_TTBR_PENDING BIT(1) /* written since the last ISB */

static FP_GHOST DEFINE_PER_CPU(u64, fp_written);
static FP_GHOST DEFINE_PER_CPU(u64, fp_in_use);

static inline void fp_load_ttbrs(u64 pair)
{
	fp_load_root((void *)(pair & FP_TTBR_ROOT), pair >> 48, 0);
}

/* R6: the old pair stays in use until the ISB, but each pair on the way there may fill too. */
static inline void fp_write_ttbr(u64 field, u64 value)
{
	u64 pair = __this_cpu_read(fp_written);

	if (pair & FP_TTBR_PENDING && pair & FP_TTBR_ROOT) {
		fp_load_ttbrs(pair);
		fp_load_ttbrs(__this_cpu_read(fp_in_use));
	}
	__this_cpu_write(fp_written, (pair & ~field) | (value & field) | FP_TTBR_PENDING);
}

FP_ASM("isb") static void fp_isb(void)
{
	u64 pair = __this_cpu_read(fp_written);

	if (!(pair & FP_TTBR_PENDING))
		return;
	pair &= ~FP_TTBR_PENDING;
	fp_load_ttbrs(pair);
	__this_cpu_write(fp_written, pair);
	__this_cpu_write(fp_in_use, pair);
}

/* R17: the return to user mode acts as one. */
#define fp_enter_user(root) (fp_isb(), fp_enter_user(root))

/* clang-format off */
#define FP_TTBR(name, field)									\
	FP_ASM("msr " #name ", %0")								\
	static void fp_write_##name(u64 value) { fp_write_ttbr(field, value); }			\
	FP_ASM("mrs %0, " #name)								\
	static u64 fp_read_##name(void) { return __this_cpu_read(fp_written) & field; }

FP_TTBR(ttbr0_el1, FP_TTBR_ROOT)
FP_TTBR(ttbr1_el1, FP_TTBR_ASID)
/* clang-format on */

#endif
