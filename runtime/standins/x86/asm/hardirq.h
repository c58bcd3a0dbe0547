/* Stand-in: interrupts are not counted. */
#define inc_irq_stat(counter) ((void)0)
