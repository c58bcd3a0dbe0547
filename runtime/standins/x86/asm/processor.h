/* Stand-in: switching an mm uses nothing of a thread, and no CPU has a sibling to hide from. */
#ifndef FP_STANDIN_PROCESSOR_H
#define FP_STANDIN_PROCESSOR_H

#include <linux/kernel.h>

#include "arch/x86/include/uapi/asm/processor-flags.h"

#include "arch/x86/include/asm/processor-flags.h"

struct thread_struct {
};

struct cpuinfo_x86 {
	bool smt_active;
};

static DEFINE_PER_CPU(struct cpuinfo_x86, cpu_info);

#define read_cr3_pa() (__read_cr3() & CR3_ADDR_MASK)
#define load_cr3(pgd) write_cr3(__sme_pa(pgd))

#endif
