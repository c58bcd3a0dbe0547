/* Stand-in: rounding, where `to` is a power of two. */
#define round_down(value, to) ((value) & ~((__typeof__(value))(to) - 1))
#define round_up(value, to) round_down((value) + (to) - 1, to)
#define ilog2(value) (fls64(value) - 1)
#define DIV_ROUND_UP(value, divisor) (((value) + (divisor) - 1) / (divisor))
