/* Stand-in: switching an mm uses nothing of a thread. */
#ifndef FP_STANDIN_PROCESSOR_H
#define FP_STANDIN_PROCESSOR_H

struct thread_struct {
};

#endif
