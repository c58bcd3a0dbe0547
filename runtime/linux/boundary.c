/*
 * Where a Linux tree ends, and our models begin: docs/trees.md has the list. This is compiled with
 * the tree's own headers and configuration.
 *
 * A model may leave out the last parameters of what it replaces, so one serves for many versions.
 */
#include <flushproof/linux.h>
#include <linux/mmu_context.h>
#include <linux/slab.h>

#include <asm/tlbflush.h>

/* Half a model would be worse than none, so what is missing from these is refused. */
FP_NEVER_LINK(
	"kernel/locking/mutex kernel/locking/q kernel/locking/rwsem kernel/printk/ kernel/rcu/ "
	"kernel/sched/ kernel/smp.c kernel/softirq.c kernel/time/ kernel/workqueue.c "
	"kernel/jump_label.c kernel/panic.c mm/page_alloc.c mm/percpu.c mm/slab mm/slub.c "
	"mm/vmstat.c lib/percpu_counter.c");

#define ON(cpu, variable) (*(typeof(&(variable)))((char *)&(variable) + FP_PER_CPU_OFFSET(cpu)))
#define HERE(variable) ON(fp_builtin_cpu(), variable)

/* The model's pages lie this far apart, from here. */
#define RAM 0x80000000UL
#define RAM_STRIDE 0x10000UL
#define RAM_SIZE (4096 * RAM_STRIDE)

/* The large ones lie this far apart, from here. */
#define LARGE_RAM (3UL << 39)
#define LARGE_RAM_SIZE (128UL << 32)

/* fp_boot()'s. */
static unsigned int features;

/* The first tables to be allocated take the place of those in the kernel's image. */
#define LINKER_SYMBOL(name, index)                              \
	__attribute__((used)) const long fp_address_of_##name = \
		DIRECT_MAP + RAM + (index) * RAM_STRIDE

#include "preempt.c"
#include "locks.c"
#include "rcu.c"
#include "calls.c"
#include "heap.c"
#include "pages.c"
#include "quiet.c"

#if defined(CONFIG_RISCV)
#include "riscv.c"
#elif defined(CONFIG_ARM64)
#include "arm64.c"
#else
#include "x86.c"
#endif

#include "tasks.c"
#include "boot.c"
