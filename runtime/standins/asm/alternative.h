/* Stand-in: no erratum applies (R11), so the original instruction stays. */
#define ALTERNATIVE(original, ...) original
