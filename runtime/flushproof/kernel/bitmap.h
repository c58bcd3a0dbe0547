/* Whole bitmaps: plain accesses, word by word (R25). */
#ifndef FP_KERNEL_BITMAP_H
#define FP_KERNEL_BITMAP_H

#include <flushproof/kernel/bitops.h>

#define DECLARE_BITMAP(name, bits) unsigned long name[BITS_TO_LONGS(bits)]

/* The bits of word `i` that lie below `bits`. */
static inline unsigned long fp_bits_below(unsigned long i, unsigned long bits)
{
	if (i != BIT_WORD(bits))
		return i < BIT_WORD(bits) ? ~0UL : 0;
	return BIT_MASK(bits) - 1;
}

#define FP_EACH_WORD(bits) for (unsigned long i = 0; i < BITS_TO_LONGS(bits); i++)

/* clang-format off */
/* Stores `value` in each word, and says whether any bit is set. */
#define FP_BITMAP_ASSIGN(name, value, ...)							\
	static inline bool name(unsigned long *to, ##__VA_ARGS__, unsigned long bits)		\
	{											\
		unsigned long any = 0;								\
		FP_EACH_WORD(bits)								\
			any |= to[i] = (value) & fp_bits_below(i, bits);			\
		return any;									\
	}

/* Says whether `value` is 0 in every word. */
#define FP_BITMAP_NONE(name, value, ...)							\
	static inline bool name(__VA_ARGS__, unsigned long bits)				\
	{											\
		FP_EACH_WORD(bits)								\
			if ((value) & fp_bits_below(i, bits))					\
				return false;							\
		return true;									\
	}

/* The first bit of `value` that is set, from `from` on; else `bits`. */
#define FP_BITMAP_FIND(name, value, ...)							\
	static inline unsigned long name(__VA_ARGS__, unsigned long bits, unsigned long from)	\
	{											\
		for (unsigned long i = BIT_WORD(from); from < bits && i < BITS_TO_LONGS(bits); i++) { \
			unsigned long word = (value) & fp_bits_below(i, bits) & ~fp_bits_below(i, from); \
			if (word)								\
				return i * BITS_PER_LONG + __ffs(word);				\
		}										\
		return bits;									\
	}

FP_BITMAP_ASSIGN(bitmap_zero, 0)
FP_BITMAP_ASSIGN(bitmap_fill, ~0UL)
FP_BITMAP_ASSIGN(bitmap_copy, a[i], const unsigned long *a)
FP_BITMAP_ASSIGN(bitmap_complement, ~a[i], const unsigned long *a)
FP_BITMAP_ASSIGN(bitmap_and, a[i] & b[i], const unsigned long *a, const unsigned long *b)
FP_BITMAP_ASSIGN(bitmap_andnot, a[i] & ~b[i], const unsigned long *a, const unsigned long *b)
FP_BITMAP_ASSIGN(bitmap_or, a[i] | b[i], const unsigned long *a, const unsigned long *b)
FP_BITMAP_ASSIGN(bitmap_xor, a[i] ^ b[i], const unsigned long *a, const unsigned long *b)
FP_BITMAP_NONE(bitmap_empty, a[i], const unsigned long *a)
FP_BITMAP_NONE(bitmap_full, ~a[i], const unsigned long *a)
FP_BITMAP_NONE(bitmap_equal, a[i] ^ b[i], const unsigned long *a, const unsigned long *b)
FP_BITMAP_NONE(bitmap_subset, a[i] & ~b[i], const unsigned long *a, const unsigned long *b)
FP_BITMAP_NONE(fp_bitmap_disjoint, a[i] & b[i], const unsigned long *a, const unsigned long *b)
FP_BITMAP_FIND(find_next_bit, a[i], const unsigned long *a)
FP_BITMAP_FIND(find_next_zero_bit, ~a[i], const unsigned long *a)
FP_BITMAP_FIND(find_next_and_bit, a[i] & b[i], const unsigned long *a, const unsigned long *b)

#define bitmap_intersects(a, b, bits) (!fp_bitmap_disjoint(a, b, bits))
/* clang-format on */
#define find_first_bit(map, bits) find_next_bit(map, bits, 0)
#define find_first_zero_bit(map, bits) find_next_zero_bit(map, bits, 0)
#define find_first_and_bit(a, b, bits) find_next_and_bit(a, b, bits, 0)

static inline unsigned long find_last_bit(const unsigned long *map, unsigned long bits)
{
	for (unsigned long i = BITS_TO_LONGS(bits); i-- > 0;) {
		unsigned long word = map[i] & fp_bits_below(i, bits);

		if (word)
			return i * BITS_PER_LONG + __fls(word);
	}
	return bits;
}

static inline unsigned long find_nth_bit(const unsigned long *map, unsigned long bits,
					 unsigned long n)
{
	FP_EACH_WORD(bits)
	{
		for (unsigned long word = map[i] & fp_bits_below(i, bits); word; word &= word - 1) {
			if (n-- == 0)
				return i * BITS_PER_LONG + __ffs(word);
		}
	}
	return bits;
}

static inline unsigned int bitmap_weight_and(const unsigned long *a, const unsigned long *b,
					     unsigned long bits)
{
	unsigned int weight = 0;

	FP_EACH_WORD(bits)
	{
		weight += hweight_long(a[i] & b[i] & fp_bits_below(i, bits));
	}
	return weight;
}

static inline unsigned int bitmap_weight(const unsigned long *map, unsigned long bits)
{
	unsigned int weight = 0;

	FP_EACH_WORD(bits)
	{
		weight += hweight_long(map[i] & fp_bits_below(i, bits));
	}
	return weight;
}

static inline void fp_bitmap_assign_range(unsigned long *map, unsigned long from,
					  unsigned long count, bool value)
{
	FP_EACH_WORD(from + count)
	{
		unsigned long range = fp_bits_below(i, from + count) & ~fp_bits_below(i, from);

		if (range)
			map[i] = value ? map[i] | range : map[i] & ~range;
	}
}

#define bitmap_set(map, from, count) fp_bitmap_assign_range(map, from, count, true)
#define bitmap_clear(map, from, count) fp_bitmap_assign_range(map, from, count, false)

/*
 * A counted loop, so that a solver can unroll it. Like Linux's, it reads a word when it comes to
 * it, and again after each run of the body. `word` is an expression of fp_i.
 */
/* clang-format off */
#define FP_EACH_BIT_FROM(bit, from, word, bits)							\
	for (unsigned long fp_word = ((bit) = (from)), fp_i, fp_ran = true; (bit) < (bits); (bit)++) \
		if (fp_i = BIT_WORD(bit),							\
		    fp_word = fp_ran || (bit) % BITS_PER_LONG == 0 ? (word) : fp_word,		\
		    !(fp_ran = fp_word & BIT_MASK(bit))) {					\
		} else

#define for_each_set_bit_wrap(bit, map, bits, start)						\
	for (unsigned long fp_from = (start), fp_n = 0;						\
	     fp_n < (bits) ? ((bit) = (fp_from + fp_n) % (bits), true) : ((bit) = (bits), false); \
	     fp_n++)										\
		if (!test_bit(bit, map)) {							\
		} else
/* clang-format on */

#define FP_EACH_BIT(bit, word, bits) FP_EACH_BIT_FROM(bit, 0, word, bits)
#define for_each_set_bit_from(bit, map, bits) FP_EACH_BIT_FROM(bit, bit, (map)[fp_i], bits)
#define for_each_set_bit(bit, map, bits) FP_EACH_BIT(bit, (map)[fp_i], bits)
#define for_each_clear_bit(bit, map, bits) FP_EACH_BIT(bit, ~(map)[fp_i], bits)

#endif
