/* The scenario API and Linux's vocabulary, with Linux's meaning: see docs/scenarios.md. */
#ifndef FP_FLUSHPROOF_H
#define FP_FLUSHPROOF_H

#include <flushproof/core.h>

#if FP_TREE
#include <flushproof/linux.h>
#else
/* A tree has more in these: see linux.h. */
#define FP_EMPTY_MM \
	{           \
	}
#define fp_name_race(name) ((void)0)
#define fp_task_on(cpu) (&per_cpu(current_task, cpu))

#include <flushproof/kernel/atomic.h>
#include <flushproof/kernel/barrier.h>
#include <flushproof/kernel/bitmap.h>
#include <flushproof/kernel/bitops.h>
#include <flushproof/kernel/compiler.h>
#include <flushproof/kernel/cpumask.h>
#include <flushproof/kernel/irq.h>
#include <flushproof/kernel/percpu.h>
#include <flushproof/kernel/rcu.h>
#include <flushproof/kernel/smp.h>
#include <flushproof/kernel/spinlock.h>
#endif

#endif
