/*
 * In place of a tree's entry code, which is assembly. With page-table isolation, user mode has an
 * ASID of its own. Here both modes use one root.
 */
#ifndef FP_ENTRY_H
#define FP_ENTRY_H

#include <flushproof/linux.h>

#if defined(CONFIG_X86)

/* It says whether the user's CR3 was loaded. */
static bool fp_load_kernel_asid(void)
{
	unsigned long user = BIT(X86_CR3_PTI_PCID_USER_BIT);

	if (!boot_cpu_has(X86_FEATURE_PTI) || !(__read_cr3() & user))
		return false;
	write_cr3((__read_cr3() & ~user) | CR3_NOFLUSH);
	return true;
}

/* tlb.c may have left a flush for the way out. */
static void fp_load_user_asid(void)
{
	unsigned long flags, cr3, bit;
	u16 *pending = raw_cpu_ptr(&cpu_tlbstate.user_pcid_flush_mask);

	if (!boot_cpu_has(X86_FEATURE_PTI))
		return;
	local_irq_save(flags);
	cr3 = __read_cr3();
	bit = BIT(cr3 & CR3_PCID_MASK);
	write_cr3(cr3 | BIT(X86_CR3_PTI_PCID_USER_BIT) | (*pending & bit ? 0 : CR3_NOFLUSH));
	*pending &= ~bit;
	local_irq_restore(flags);
}

struct call {
	smp_call_func_t func;
	smp_cond_func_t cond;
	void *info;
};

static FP_GHOST DEFINE_PER_CPU(struct call, sent_call);

static void interrupt_entry(void *request)
{
	struct call *call = request;
	bool from_user = fp_load_kernel_asid();

	call->func(call->info);
	if (from_user)
		fp_load_user_asid();
}

static bool is_target(int cpu, void *request)
{
	struct call *call = request;

	return !call->cond || call->cond(cpu, call->info);
}

/* So every handler of tlb.c's comes in through interrupt_entry(). */
FP_REPLACES(fp_call_many)
static void call_many(const struct cpumask *mask, smp_cond_func_t cond, smp_call_func_t func,
		      void *info, bool wait, bool with_self)
{
	struct call *call = raw_cpu_ptr(&sent_call);

	if (!boot_cpu_has(X86_FEATURE_PTI))
		return fp_call_many(mask, cond, func, info, wait, with_self);
	*call = (struct call){func, cond, info};
	fp_call_many(mask, is_target, interrupt_entry, call, wait, with_self);
}

#elif defined(CONFIG_ARM64)

static void load_asid_of(bool is_user)
{
	unsigned long flags;

	if (!arm64_kernel_unmapped_at_el0())
		return;
	local_irq_save(flags);
	sysreg_clear_set(ttbr1_el1, USER_ASID_FLAG, is_user ? USER_ASID_FLAG : 0);
	isb();
	local_irq_restore(flags);
}

#define fp_load_kernel_asid() load_asid_of(false)
#define fp_load_user_asid() load_asid_of(true)

#else

#define fp_load_kernel_asid()
#define fp_load_user_asid()

#endif
#endif
