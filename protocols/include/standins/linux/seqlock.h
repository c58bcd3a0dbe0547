/* Stand-in: the reader's side of a sequence count, with Linux's ordering. */
#ifndef FP_STANDIN_SEQLOCK_H
#define FP_STANDIN_SEQLOCK_H

#include <linux/kernel.h>

typedef struct seqcount {
	unsigned int sequence;
} seqcount_t;

#define raw_read_seqcount(count) smp_load_acquire(&(count)->sequence)
#define read_seqcount_retry(count, start) (smp_rmb(), READ_ONCE((count)->sequence) != (start))

#endif
