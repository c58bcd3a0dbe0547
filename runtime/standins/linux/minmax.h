/* Stand-in: each argument but swap()'s is evaluated once, as in Linux. */
#ifndef FP_STANDIN_MINMAX_H
#define FP_STANDIN_MINMAX_H

#define FP_EXTREME(a, sign, b)                \
	({                                    \
		__auto_type fp_a = +(a);      \
		__auto_type fp_b = +(b);      \
		fp_a sign fp_b ? fp_a : fp_b; \
	})
#define min(a, b) FP_EXTREME(a, <, b)
#define max(a, b) FP_EXTREME(a, >, b)
#define min_t(type, a, b) min((type)(a), (type)(b))
#define max_t(type, a, b) max((type)(a), (type)(b))
#define min3(a, b, c) min(min(a, b), c)
#define max3(a, b, c) max(max(a, b), c)
#define umin(a, b) min((a) + 0U + 0UL, (b) + 0U + 0UL)
#define umax(a, b) max((a) + 0U + 0UL, (b) + 0U + 0UL)
#define clamp(value, low, high) min(max(value, low), high)
#define clamp_t(type, value, low, high) clamp((type)(value), (type)(low), (type)(high))
#define clamp_val(value, low, high) clamp_t(__typeof__(value), value, low, high)
#define in_range(value, start, length) ((u64)(value) - (start) < (u64)(length))
#define swap(a, b)                        \
	({                                \
		__auto_type fp_was = (a); \
		(a) = (b);                \
		(b) = fp_was;             \
	})

#endif
