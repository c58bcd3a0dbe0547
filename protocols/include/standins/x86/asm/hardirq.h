/* Stand-in: interrupts are not counted, and there are no NMIs. */
#define inc_irq_stat(counter) ((void)0)
#define in_nmi() false
