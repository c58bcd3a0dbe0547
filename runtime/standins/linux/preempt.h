/* Stand-in: what may sleep is asserted, and there are no NMIs. */
#define might_sleep() fp_assert(preemptible())
#define cant_sleep() fp_assert(!preemptible())
#define cant_migrate cant_sleep
#define __smp_processor_id raw_smp_processor_id
#define in_nmi() false
#define arch_irqs_disabled irqs_disabled
#define raw_irqs_disabled irqs_disabled
#define arch_local_irq_disable local_irq_disable
#define arch_local_irq_enable local_irq_enable
