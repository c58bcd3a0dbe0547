/* Stand-in: a panic is an assertion. */
#define cpu_panic_kernel() BUG()
