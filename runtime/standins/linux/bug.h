/* Stand-in: each is an assertion, as with CONFIG_DEBUG_VM. */
#define WARN(condition, ...) WARN_ON(condition)
#define WARN_ONCE WARN
#define DEBUG_LOCKS_WARN_ON WARN_ON
#define VM_BUG_ON BUG_ON
#define VM_WARN_ON BUG_ON
#define VM_WARN_ON_ONCE BUG_ON
#define VM_WARN WARN
#define VM_WARN_ONCE WARN
#define panic(...) fp_assert(false)
