/* Stand-in: the halves of a word. */
#define lower_16_bits(word) ((u16)(word))
#define upper_16_bits(word) ((u16)((word) >> 16))
#define lower_32_bits(word) ((u32)(word))
#define upper_32_bits(word) ((u32)((u64)(word) >> 32))
