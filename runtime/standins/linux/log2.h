/* Stand-in: powers of two. */
#define ilog2(value) (63 - __builtin_clzll(value))
#define const_ilog2 ilog2
#define is_power_of_2(value) (hweight64(value) == 1)
#define order_base_2(value) fls64(max_t(u64, value, 1) - 1)
#define get_count_order(value) fls((value) - 1)
#define rounddown_pow_of_two(value) BIT(ilog2(value))
#define roundup_pow_of_two(value) BIT(order_base_2(value))
