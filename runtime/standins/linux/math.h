/* Stand-in: rounding and division. For the first two, `to` is a power of two. */
#define round_down(value, to) ((value) & ~((__typeof__(value))(to) - 1))
#define round_up(value, to) round_down((value) + (to) - 1, to)
#define rounddown(value, to) ((value) / (to) * (to))
#define roundup(value, to) (DIV_ROUND_UP(value, to) * (to))
#define DIV_ROUND_UP(value, divisor) (((value) + (divisor) - 1) / (divisor))
#define DIV_ROUND_UP_ULL(value, divisor) div_u64((u64)(value) + (divisor) - 1, divisor)
#define div_u64(value, divisor) ((u64)(value) / (u32)(divisor))
#define div64_u64(value, divisor) ((u64)(value) / (u64)(divisor))
#define div64_ul div64_u64
