/* Stand-in: a field of a word, named by its mask. */
#define FIELD_PREP(mask, value) ((unsigned long)(value) << __builtin_ctzl(mask) & (mask))
#define FIELD_GET(mask, word) (((word) & (mask)) >> __builtin_ctzl(mask))
#define FIELD_MAX(mask) FIELD_GET(mask, mask)
