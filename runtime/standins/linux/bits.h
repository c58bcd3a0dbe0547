/* Stand-in: typed constants and masks. */
#define _AC(number, suffix) (number##suffix)
#define _AT(type, value) ((type)(value))
#define UL(number) _AC(number, UL)
#define ULL(number) _AC(number, ULL)
#define _UL UL
#define _ULL ULL
#define GENMASK_ULL GENMASK
#define _BITUL BIT
#define _BITULL BIT_ULL
#define BITS_PER_BYTE 8
#define BITS_PER_LONG_LONG 64
#define BITS_PER_TYPE(type) (8 * sizeof(type))
#define BITS_TO_BYTES(bits) (((bits) + 7) / 8)
