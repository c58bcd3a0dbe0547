/* Stand-in: a static branch is a variable that is read each time. */
#ifndef FP_STANDIN_STATIC_KEY_H
#define FP_STANDIN_STATIC_KEY_H

#include <flushproof.h>

struct static_key_false {
	bool enabled;
};

struct static_key_true {
	bool enabled;
};

#define DECLARE_STATIC_KEY_FALSE(name) extern struct static_key_false name
#define DECLARE_STATIC_KEY_TRUE(name) extern struct static_key_true name
#define DEFINE_STATIC_KEY_FALSE(name) struct static_key_false name
#define DEFINE_STATIC_KEY_TRUE(name) struct static_key_true name = {true}
#define DEFINE_STATIC_KEY_FALSE_RO DEFINE_STATIC_KEY_FALSE
#define DEFINE_STATIC_KEY_TRUE_RO DEFINE_STATIC_KEY_TRUE
#define static_key_enabled(key) READ_ONCE((key)->enabled)
#define static_branch_likely static_key_enabled
#define static_branch_unlikely static_key_enabled
#define static_branch_enable(key) WRITE_ONCE((key)->enabled, true)
#define static_branch_disable(key) WRITE_ONCE((key)->enabled, false)

#endif
