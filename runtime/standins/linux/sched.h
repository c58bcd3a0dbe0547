/* Stand-in: each CPU runs one task. */
#ifndef FP_STANDIN_SCHED_H
#define FP_STANDIN_SCHED_H

#include <asm/processor.h>
#include <linux/mm_types.h>

struct task_struct {
	struct mm_struct *mm;
	struct mm_struct *active_mm;
	struct thread_struct thread;
	struct callback_head l1d_flush_kill;
};

static DEFINE_PER_CPU(struct task_struct, current_task);
#define cond_resched() might_sleep()
#define current FP_CURRENT(current_task)

enum { MEMBARRIER_STATE_PRIVATE_EXPEDITED = 2, MEMBARRIER_STATE_GLOBAL_EXPEDITED = 8 };

#endif
