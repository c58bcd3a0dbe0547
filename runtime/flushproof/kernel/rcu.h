/* RCU. A grace period waits for each reader, and each CPU with preemption or IRQs off (R21). */
#ifndef FP_KERNEL_RCU_H
#define FP_KERNEL_RCU_H

#include <flushproof/kernel/barrier.h>
#include <flushproof/kernel/irq.h>

/* As with CONFIG_PREEMPT_RCU, a reader may move. */
#define rcu_read_lock() fp_builtin_set_reader(true)
#define rcu_read_unlock() fp_builtin_set_reader(false)
#define rcu_read_lock_sched() preempt_disable()
#define rcu_read_unlock_sched() preempt_enable()
#define rcu_read_lock_bh() local_bh_disable()
#define rcu_read_unlock_bh() local_bh_enable()
#define rcu_dereference(pointer) READ_ONCE(pointer)
#define rcu_dereference_sched(pointer) READ_ONCE(pointer)
#define rcu_dereference_raw(pointer) READ_ONCE(pointer)
#define rcu_dereference_check(pointer, condition) READ_ONCE(pointer)
#define rcu_dereference_protected(pointer, condition) (pointer)
#define rcu_access_pointer(pointer) READ_ONCE(pointer)
/* A constant NULL publishes nothing, so it is no release. */
#define rcu_assign_pointer(pointer, value)                                    \
	(__builtin_constant_p(value) && !(value) ? WRITE_ONCE(pointer, value) \
						 : smp_store_release(&(pointer), value))
#define RCU_INIT_POINTER(pointer, value) WRITE_ONCE(pointer, value)
#define rcu_replace_pointer(pointer, value, condition) \
	({                                             \
		__auto_type fp_replaced = (pointer);   \
		rcu_assign_pointer(pointer, value);    \
		fp_replaced;                           \
	})

static inline void synchronize_rcu(void)
{
	smp_mb();
	fp_builtin_pin(true);
	fp_builtin_begin_grace_period();
	fp_builtin_await_grace_period();
	fp_builtin_pin(false);
}

#define synchronize_rcu_expedited() synchronize_rcu()

struct rcu_head {
	struct rcu_head *next;
	void (*func)(struct rcu_head *head);
};

/* It comes as an interrupt, so the runs in which it would break into a _bh section are dropped. */
static inline void fp_rcu_callback(void *argument)
{
	struct rcu_head *head = argument;

	fp_assume(!fp_softirqs_off[fp_builtin_cpu()]);
	head->func(head);
}

static inline void fp_rcu_begin(void *head)
{
	smp_mb();
	fp_builtin_call_after_grace_period(fp_rcu_callback, head);
}

/* The grace period, with its barriers, may also begin at a later tick: the call orders nothing. */
static inline void call_rcu(struct rcu_head *head, void (*func)(struct rcu_head *head))
{
	head->func = func;
	fp_builtin_pin(true);
	if (fp_choose(2))
		fp_builtin_send_ipi(fp_builtin_cpu(), fp_rcu_begin, head, FP_CALL_BARE);
	else
		fp_rcu_begin(head);
	fp_builtin_pin(false);
}

#endif
