/* Stand-in: the part of a thread that decides whether switch_to() flushes. */
#ifndef FP_STANDIN_PROCESSOR_H
#define FP_STANDIN_PROCESSOR_H

#include <linux/kernel.h>

struct thread_struct {
	bool force_icache_flush;
	unsigned int prev_cpu;
};

#endif
