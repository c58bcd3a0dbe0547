/* Running a function on other CPUs, by IPI (R18). */

void fp_call_many(const struct cpumask *mask, smp_cond_func_t cond, smp_call_func_t func,
		  void *info, bool wait, bool with_self)
{
	unsigned int self = get_cpu();
	/* The mask is read before any barrier, and without a remote target there is none. */
	unsigned long targets = cpumask_bits(mask)[0] & ~(with_self ? 0 : BIT(self));
	unsigned long flags;
	bool sent = false;

	/* Linux warns of this, as two such callers would wait for each other. */
	fp_assert(!irqs_disabled());
	for (unsigned int cpu = 0; cpu < FP_CPUS; cpu++) {
		if (cpu == self || !(targets & BIT(cpu)) || (cond && !cond(cpu, info)))
			continue;
		fp_builtin_await_posted(cpu);
		smp_mb();
		fp_builtin_send_ipi(cpu, func, info, wait ? FP_CALL_AWAITED : FP_CALL_POSTED);
		sent = true;
	}
	if (targets & BIT(self) && (!cond || cond(self, info))) {
		local_irq_save(flags);
		func(info);
		local_irq_restore(flags);
	}
	if (sent && wait)
		fp_builtin_await_calls(FP_LEVEL_IPI);
	put_cpu();
}

FP_REPLACES(on_each_cpu_cond_mask)
static void call_each(smp_cond_func_t cond, smp_call_func_t func, void *info, bool wait,
		      const struct cpumask *mask)
{
	fp_call_many(mask, cond, func, info, wait, true);
}

FP_REPLACES(smp_call_function_many)
static void call_others(const struct cpumask *mask, smp_call_func_t func, void *info, bool wait)
{
	fp_call_many(mask, NULL, func, info, wait, false);
}

FP_REPLACES(smp_call_function)
static void call_all_others(smp_call_func_t func, void *info, int wait)
{
	fp_call_many(cpu_online_mask, NULL, func, info, wait, false);
}

FP_REPLACES(smp_call_function_single)
static int call_one(int cpu, smp_call_func_t func, void *info, int wait)
{
	if ((unsigned int)cpu >= FP_CPUS)
		return -ENXIO;
	if (get_cpu() == cpu || wait) {
		fp_call_many(cpumask_of(cpu), NULL, func, info, wait, true);
	} else {
		/* Its request block is not one of fp_call_many()'s, whose calls may pass it. */
		fp_assert(!irqs_disabled());
		fp_builtin_await_posted(FP_ALL);
		smp_mb();
		fp_builtin_send_ipi(cpu, func, info, FP_CALL_SINGLE);
	}
	put_cpu();
	return 0;
}

static void do_nothing(void *unused)
{
}

FP_REPLACES(kick_all_cpus_sync) static void kick_others(void)
{
	smp_mb();
	call_all_others(do_nothing, NULL, true);
}
