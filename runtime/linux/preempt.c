/* The preemption count. The machine is told only when a task's sections begin and end. */

/* By level: a handler's sections are its own. */
static FP_GHOST FP_PER_CPU int preempt_counts[3];

static void nest(int more)
{
	int level = fp_builtin_level();
	int *count;

	if (level != FP_LEVEL_TASK) {
		HERE(preempt_counts[level]) += more;
		return;
	}
	fp_builtin_pin(true);
	count = &HERE(preempt_counts[level]);
	if (*count == 0)
		fp_builtin_set_preemption(true);
	*count += more;
	fp_assert(*count >= 0);
	if (*count == 0)
		fp_builtin_set_preemption(false);
	fp_builtin_pin(false);
}

FP_REPLACES(preempt_count) static int count_of_preemption(void)
{
	int level = fp_builtin_level();
	int count;

	fp_builtin_pin(true);
	count = HERE(preempt_counts[level]);
	fp_builtin_pin(false);
	return level == FP_LEVEL_TASK ? count : count + HARDIRQ_OFFSET;
}

FP_REPLACES(preempt_count_add) FP_REPLACES(__preempt_count_add) static void add_count(int more)
{
	nest(more);
}

FP_REPLACES(preempt_count_sub) FP_REPLACES(__preempt_count_sub) static void take_count(int less)
{
	nest(-less);
}

FP_REPLACES(__preempt_count_add_return) static int add_and_count(int more)
{
	add_count(more);
	return count_of_preemption();
}

FP_REPLACES(__preempt_count_sub_return) static int take_and_count(int less)
{
	return add_and_count(-less);
}

/* A task loses its CPU only where the scenario says so. */
FP_REPLACES(__preempt_count_dec_and_test) static bool enable_preemption(void)
{
	take_count(1);
	return false;
}

FP_REPLACES(__local_bh_enable_ip) static void enable_softirqs(unsigned long ip, unsigned int count)
{
	take_count(count);
}

/* CONFIG_DEBUG_PREEMPT's checks, which print a BUG. */
FP_REPLACES(__this_cpu_preempt_check) static void require_one_cpu(void)
{
	fp_assert(count_of_preemption() || fp_builtin_read_irqs());
}

FP_REPLACES(debug_smp_processor_id) static unsigned int checked_cpu(void)
{
	require_one_cpu();
	return raw_smp_processor_id();
}
