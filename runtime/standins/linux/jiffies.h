/* Stand-in: time stands still. */
#define HZ 1000
#define jiffies 0UL
#define time_after(a, b) ((long)((b) - (a)) < 0)
#define time_after_eq(a, b) (!time_after(b, a))
#define time_before(a, b) time_after(b, a)
