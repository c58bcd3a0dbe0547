/* Stand-in: the reader's side of a sequence count, with Linux's ordering. */
#ifndef FP_STANDIN_SEQLOCK_H
#define FP_STANDIN_SEQLOCK_H

#include <linux/kernel.h>

typedef struct seqcount {
	unsigned int sequence;
} seqcount_t;

#define raw_read_seqcount(count) smp_load_acquire(&(count)->sequence)
#define raw_seqcount_begin(count) (raw_read_seqcount(count) & ~1U)
#define raw_read_seqcount_begin(count) smp_cond_load_acquire(&(count)->sequence, !(VAL & 1))
#define read_seqcount_begin raw_read_seqcount_begin
#define read_seqcount_retry(count, start) (smp_rmb(), READ_ONCE((count)->sequence) != (start))

#endif
