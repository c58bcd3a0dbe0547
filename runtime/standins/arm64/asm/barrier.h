/* Stand-in: the instructions by name. <instructions.h> says what they do. */
#define isb() asm volatile("isb")
#define dmb(option) asm volatile("dmb " #option)
#define dsb(option) asm volatile("dsb " #option)
