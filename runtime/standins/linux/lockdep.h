/* Stand-in: what a function says of its context is asserted. Locks have no owners or classes. */
#define lockdep_assert(condition) fp_assert(condition)
#define lockdep_assert_once lockdep_assert
#define lockdep_assert_held_once lockdep_assert_held
#define lockdep_assert_irqs_disabled() fp_assert(irqs_disabled())
#define lockdep_assert_irqs_enabled() fp_assert(!irqs_disabled())
#define lockdep_assert_preemption_disabled() fp_assert(!preemptible())
#define lockdep_assert_preemption_enabled() fp_assert(preemptible())
#define SINGLE_DEPTH_NESTING 1
#define assert_raw_spin_locked assert_spin_locked
