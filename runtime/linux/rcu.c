/* RCU (R21). */

/* Without this, the tree's own readers turn preemption off. */
#ifdef CONFIG_PREEMPT_RCU
/* A grace period waits for a handler anyway. */
FP_REPLACES(__rcu_read_lock) static void begin_rcu_reader(void)
{
	if (fp_builtin_level() == FP_LEVEL_TASK && current->rcu_read_lock_nesting++ == 0)
		fp_builtin_set_reader(true);
}

FP_REPLACES(__rcu_read_unlock) static void end_rcu_reader(void)
{
	if (fp_builtin_level() == FP_LEVEL_TASK && --current->rcu_read_lock_nesting <= 0)
		fp_builtin_set_reader(false);
}
#endif

FP_REPLACES(synchronize_rcu) FP_REPLACES(synchronize_rcu_expedited) static void await_readers(void)
{
	smp_mb();
	fp_builtin_pin(true);
	fp_builtin_begin_grace_period();
	fp_builtin_await_grace_period();
	fp_builtin_pin(false);
}

/* It comes as an interrupt, so the runs in which it would break into a _bh section are dropped. */
static void run_callback(void *argument)
{
	struct rcu_head *head = argument;

	fp_assume(!(HERE(preempt_counts[FP_LEVEL_TASK]) & SOFTIRQ_MASK));
	head->func(head);
}

FP_REPLACES(call_rcu) static void defer_callback(struct rcu_head *head, rcu_callback_t func)
{
	head->func = func;
	smp_mb();
	fp_builtin_call_after_grace_period(run_callback, head);
}
