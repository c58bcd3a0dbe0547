/* Single bits, ordered as in R25. Those that begin with __ are a plain load and a plain store. */
#ifndef FP_KERNEL_BITOPS_H
#define FP_KERNEL_BITOPS_H

#include <flushproof/kernel/atomic.h>

#define BITS_PER_LONG 64
#define BIT(bit) (1UL << (bit))
#define BIT_ULL(bit) (1ULL << (bit))
#define BIT_WORD(bit) ((bit) / BITS_PER_LONG)
#define BIT_MASK(bit) BIT((bit) % BITS_PER_LONG)
#define BITS_TO_LONGS(bits) (((bits) + BITS_PER_LONG - 1) / BITS_PER_LONG)
#define GENMASK(high, low) ((~0UL >> (BITS_PER_LONG - 1 - (high))) & (~0UL << (low)))

/* clang-format off */
#define FP_BIT_UPDATE(name, operation, operand, order)						\
	static inline bool name(unsigned long bit, volatile unsigned long *map)			\
	{ return FP_UPDATE(&map[BIT_WORD(bit)], operation, operand, order) & BIT_MASK(bit); }

#define FP_BIT_VOID(name, operation, operand, order)						\
	static inline void name(unsigned long bit, volatile unsigned long *map)			\
	{ (void)FP_UPDATE(&map[BIT_WORD(bit)], operation, operand, order); }

#define FP_BIT_PLAIN(name, operator, operand)							\
	static inline bool name(unsigned long bit, volatile unsigned long *map)			\
	{											\
		unsigned long old = map[BIT_WORD(bit)];						\
		map[BIT_WORD(bit)] = old operator operand;					\
		return old & BIT_MASK(bit);							\
	}

FP_BIT_VOID(set_bit, FP_OP_OR, BIT_MASK(bit), FP_NO_RETURN)
FP_BIT_VOID(clear_bit, FP_OP_AND, ~BIT_MASK(bit), FP_NO_RETURN)
FP_BIT_VOID(change_bit, FP_OP_XOR, BIT_MASK(bit), FP_NO_RETURN)
FP_BIT_UPDATE(test_and_set_bit, FP_OP_OR, BIT_MASK(bit), FP_FULL)
FP_BIT_UPDATE(test_and_clear_bit, FP_OP_AND, ~BIT_MASK(bit), FP_FULL)
FP_BIT_UPDATE(test_and_change_bit, FP_OP_XOR, BIT_MASK(bit), FP_FULL)
FP_BIT_UPDATE(fp_take_bit, FP_OP_OR, BIT_MASK(bit), FP_ACQUIRE)
FP_BIT_VOID(clear_bit_unlock, FP_OP_AND, ~BIT_MASK(bit), FP_NO_RETURN_RELEASE)
FP_BIT_PLAIN(__test_and_set_bit, |, BIT_MASK(bit))
FP_BIT_PLAIN(__test_and_clear_bit, &, ~BIT_MASK(bit))
FP_BIT_PLAIN(__test_and_change_bit, ^, BIT_MASK(bit))

#define __set_bit(bit, map) ((void)__test_and_set_bit(bit, map))
/* clang-format on */
#define __clear_bit(bit, map) ((void)__test_and_clear_bit(bit, map))
#define __change_bit(bit, map) ((void)__test_and_change_bit(bit, map))
#define assign_bit(bit, map, value) ((void)((value) ? set_bit(bit, map) : clear_bit(bit, map)))
#define __assign_bit(bit, map, value) ((value) ? __set_bit(bit, map) : __clear_bit(bit, map))

static inline bool test_bit(unsigned long bit, const volatile unsigned long *map)
{
	return map[BIT_WORD(bit)] & BIT_MASK(bit);
}

/* One that fails may be a plain load. */
static inline bool test_and_set_bit_lock(unsigned long bit, volatile unsigned long *map)
{
	return test_bit(bit, map) || fp_take_bit(bit, map);
}

static inline bool test_bit_acquire(unsigned long bit, const volatile unsigned long *map)
{
	return smp_load_acquire(&map[BIT_WORD(bit)]) & BIT_MASK(bit);
}

static inline void __clear_bit_unlock(unsigned long bit, volatile unsigned long *map)
{
	smp_store_release(&map[BIT_WORD(bit)], map[BIT_WORD(bit)] & ~BIT_MASK(bit));
}

static inline int fls64(u64 word)
{
	return word ? 64 - __builtin_clzl(word) : 0;
}

#define fls_long(word) fls64(word)
#define fls(word) fls64((u32)(word))
#define ffs(word) __builtin_ffs(word)
#define __fls(word) ((unsigned long)fls64(word) - 1)
#define __ffs(word) ((unsigned long)__builtin_ctzl(word))
#define ffz(word) __ffs(~(unsigned long)(word))
#define hweight8(word) hweight32((u8)(word))
#define hweight16(word) hweight32((u16)(word))
#define hweight32(word) ((unsigned int)__builtin_popcount(word))
#define hweight64(word) ((unsigned long)__builtin_popcountl(word))
#define hweight_long(word) hweight64(word)

#endif
