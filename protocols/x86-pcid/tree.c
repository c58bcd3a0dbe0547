/* With --tree, this takes the place of kernel.c: the tree's own files, on our stand-ins. */
#define __KERNEL__
#define CONFIG_DEBUG_VM 1
#define CONFIG_MITIGATION_PAGE_TABLE_ISOLATION 1
#define CONFIG_PAGE_TABLE_ISOLATION 1 /* its name in 6.1 */
#define CONFIG_PGTABLE_LEVELS 5
#define CONFIG_X86_5LEVEL 1
#define CONFIG_X86_64 1

#include <linux/kernel.h>
#include <linux/hugetlb.h>
#include <linux/jiffies.h>
#include <linux/sched.h>
#include <linux/vmstat.h>

#include <asm/hardirq.h>
#include <asm/msr.h>
#include <asm/pgtable.h>
#include <asm/thread_info.h>
#include <instructions.h>

#include <debug.h>

#include "arch/x86/include/asm/invpcid.h"
#include "arch/x86/include/asm/special_insns.h"
#include "arch/x86/include/asm/tlbbatch.h"

#include "arch/x86/include/asm/tlbflush.h"

#include "arch/x86/include/asm/mmu_context.h"
#include "arch/x86/include/asm/tlb.h"

#include "entry.h"

#include "arch/x86/mm/tlb.c"

#ifdef CR3_HW_ASID_BITS /* Linux 6.1 */
#undef leave_mm
#define leave_mm() leave_mm(smp_processor_id())
#define arch_tlbbatch_add_pending(batch, mm, address) arch_tlbbatch_add_mm(batch, mm)
#endif

/* These are in files that we don't read. */
struct mm_struct init_mm;
DEFINE_PER_CPU(struct tlb_state, cpu_tlbstate);

void native_write_cr4(unsigned long value)
{
	fp_write_cr4(value);
}

unsigned long cr4_read_shadow(void)
{
	return this_cpu_read(cpu_tlbstate.cr4);
}

static void boot(unsigned int options)
{
	setup_force_cpu_cap(X86_FEATURE_PGE);
	if (!(options & NO_PCID))
		setup_force_cpu_cap(X86_FEATURE_PCID);
	if (!(options & NO_INVPCID))
		setup_force_cpu_cap(X86_FEATURE_INVPCID);
#ifdef X86_FEATURE_INVPCID_SINGLE
	if (!(options & (NO_PCID | NO_INVPCID)))
		setup_force_cpu_cap(X86_FEATURE_INVPCID_SINGLE);
#endif
	if (options & PTI)
		setup_force_cpu_cap(X86_FEATURE_PTI);
}

static void boot_cpu(void)
{
	native_write_cr4(X86_CR4_PGE | (boot_cpu_has(X86_FEATURE_PCID) ? X86_CR4_PCIDE : 0));
	cr4_init_shadow();
	load_cr3(init_mm.pgd);
	this_cpu_write(cpu_tlbstate.loaded_mm, &init_mm);
	initialize_tlbstate_and_flush();
}
