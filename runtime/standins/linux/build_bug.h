/* Stand-in: Linux leaves most of these to the optimiser, so here they are checked as they run. */
#undef BUILD_BUG_ON
#define BUILD_BUG_ON BUG_ON
#define BUILD_BUG_ON_MSG(condition, message) BUG_ON(condition)
#define BUILD_BUG_ON_NOT_POWER_OF_2(value) BUG_ON(!is_power_of_2(value))
#define BUILD_BUG() BUG()
#define static_assert(condition, ...) _Static_assert(condition, #condition)
