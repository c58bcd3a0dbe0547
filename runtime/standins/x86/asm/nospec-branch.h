/* Stand-in: speculation's side channels are not modelled, so their mitigations are off. */
#ifndef FP_STANDIN_NOSPEC_BRANCH_H
#define FP_STANDIN_NOSPEC_BRANCH_H

#include <linux/static_key.h>

static DEFINE_STATIC_KEY_FALSE(switch_mm_cond_ibpb);
static DEFINE_STATIC_KEY_FALSE(switch_mm_always_ibpb);
static DEFINE_STATIC_KEY_FALSE(switch_mm_cond_l1d_flush);

#define indirect_branch_prediction_barrier() ((void)0)

#endif
