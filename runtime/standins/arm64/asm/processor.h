/* Stand-in: switching an mm uses nothing of a thread. */
#ifndef FP_STANDIN_PROCESSOR_H
#define FP_STANDIN_PROCESSOR_H

#define TASK_SIZE BIT(48)

struct thread_struct {
};

#endif
