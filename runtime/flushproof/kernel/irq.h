/* The IRQ mask and preemption. None of these orders anything (R25). */
#ifndef FP_KERNEL_IRQ_H
#define FP_KERNEL_IRQ_H

#include <flushproof/kernel/compiler.h>
#include <flushproof/kernel/cost.h>

#define irqs_disabled() fp_builtin_read_irqs()
#define local_irq_disable() fp_builtin_set_irqs(true)
#define local_irq_enable() fp_builtin_set_irqs(false)
#define local_save_flags(flags) ((void)((flags) = irqs_disabled()))
#define local_irq_save(flags) (local_save_flags(flags), local_irq_disable())
#define local_irq_restore(flags) fp_builtin_set_irqs(flags)
#define irqs_disabled_flags(flags) ((bool)(flags))
#define raw_local_irq_disable() local_irq_disable()
#define raw_local_irq_enable() local_irq_enable()
#define raw_local_irq_save(flags) local_irq_save(flags)
#define raw_local_irq_restore(flags) local_irq_restore(flags)

#define preempt_count() fp_builtin_read_preemption()
#define preempt_disable() fp_builtin_set_preemption(true)
#define preempt_enable() fp_builtin_set_preemption(false)
#define preempt_disable_notrace() preempt_disable()
#define preempt_enable_notrace() preempt_enable()
#define preempt_enable_no_resched() preempt_enable()
#define preemptible() (!preempt_count() && !irqs_disabled())

/* The only softirqs are RCU's callbacks. Weak, so that all units share the counts. */
__attribute__((weak)) FP_GHOST unsigned int fp_softirqs_off[FP_CPUS];
#define local_bh_disable() (preempt_disable(), (void)fp_softirqs_off[fp_builtin_cpu()]++)
#define local_bh_enable() (fp_softirqs_off[fp_builtin_cpu()]--, preempt_enable())

#define smp_processor_id() FP_AFTER_LOAD(fp_builtin_cpu())
#define raw_smp_processor_id() smp_processor_id()
#define get_cpu() (preempt_disable(), smp_processor_id())
#define put_cpu() preempt_enable()

#endif
