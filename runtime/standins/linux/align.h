/* Stand-in: alignment to a power of two. */
#include <linux/math.h>

#define ALIGN round_up
#define ALIGN_DOWN round_down
#define IS_ALIGNED(value, to) (((value) & ((to) - 1)) == 0)
