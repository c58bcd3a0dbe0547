/* Stand-in: each argument is evaluated once, as in Linux. */
#ifndef FP_STANDIN_MINMAX_H
#define FP_STANDIN_MINMAX_H

#define FP_EXTREME(a, sign, b)                \
	({                                    \
		__typeof__(+(a)) fp_a = (a);  \
		__typeof__(+(b)) fp_b = (b);  \
		fp_a sign fp_b ? fp_a : fp_b; \
	})
#define min(a, b) FP_EXTREME(a, <, b)
#define max(a, b) FP_EXTREME(a, >, b)
#define min_t(type, a, b) min((type)(a), (type)(b))
#define max_t(type, a, b) max((type)(a), (type)(b))

#endif
