/* Stand-in: a static branch is a variable that is read each time. */
#ifndef FP_STANDIN_STATIC_KEY_H
#define FP_STANDIN_STATIC_KEY_H

#include <linux/kernel.h>

struct static_key_false {
	bool enabled;
};

#define DECLARE_STATIC_KEY_FALSE(name) extern struct static_key_false name
#define DEFINE_STATIC_KEY_FALSE(name) struct static_key_false name
#define static_branch_likely(key) READ_ONCE((key)->enabled)
#define static_branch_unlikely(key) READ_ONCE((key)->enabled)
#define static_branch_enable(key) WRITE_ONCE((key)->enabled, true)

#endif
