/* Running a function on other CPUs, by IPI (R18). */
#ifndef FP_KERNEL_SMP_H
#define FP_KERNEL_SMP_H

#include <flushproof/kernel/cpumask.h>
#include <flushproof/kernel/irq.h>

typedef void (*smp_call_func_t)(void *info);
typedef bool (*smp_cond_func_t)(int cpu, void *info);

static inline void fp_call_here(smp_call_func_t func, void *info)
{
	unsigned long flags;

	local_irq_save(flags);
	func(info);
	local_irq_restore(flags);
}

static inline void fp_call_there(unsigned int cpu, smp_call_func_t func, void *info, int delivery)
{
	smp_mb();
	fp_builtin_send_ipi(cpu, func, info, delivery);
}

/* The mask is read before any barrier, and without a remote target there is none. */
static inline void fp_call_many(const struct cpumask *mask, smp_cond_func_t cond,
				smp_call_func_t func, void *info, bool wait, bool with_self)
{
	unsigned int self = get_cpu();
	bool here = with_self && cpumask_test_cpu(self, mask);
	unsigned long others = mask->bits[0] & ~BIT(self);
	bool sent = false;

	for (unsigned int cpu = 0; cpu < FP_CPUS; cpu++) {
		if (!(others & BIT(cpu)) || (cond && !cond(cpu, info)))
			continue;
		/* A sender has one request block per target, free again once it is taken. */
		fp_builtin_await_posted(cpu);
		fp_call_there(cpu, func, info, wait ? FP_CALL_AWAITED : FP_CALL_POSTED);
		sent = true;
	}
	if (here && (!cond || cond(self, info)))
		fp_call_here(func, info);
	if (sent && wait)
		fp_builtin_await_calls(FP_LEVEL_IPI);
	put_cpu();
}

#define smp_call_function_many(mask, func, info, wait) \
	fp_call_many(mask, NULL, func, info, wait, false)
#define smp_call_function(func, info, wait) \
	smp_call_function_many(cpu_online_mask, func, info, wait)
#define on_each_cpu_cond_mask(cond, func, info, wait, mask) \
	fp_call_many(mask, cond, func, info, wait, true)
#define on_each_cpu_cond(cond, func, info, wait) \
	on_each_cpu_cond_mask(cond, func, info, wait, cpu_online_mask)
#define on_each_cpu_mask(mask, func, info, wait) on_each_cpu_cond_mask(NULL, func, info, wait, mask)
#define on_each_cpu(func, info, wait) on_each_cpu_mask(cpu_online_mask, func, info, wait)

static inline int smp_call_function_single(int cpu, smp_call_func_t func, void *info, int wait)
{
	WARN_ON(irqs_disabled());
	if (!cpu_online(cpu))
		return -6; /* ENXIO */

	if ((unsigned int)cpu == get_cpu()) {
		fp_call_here(func, info);
	} else if (wait) {
		fp_call_there(cpu, func, info, FP_CALL_AWAITED);
		fp_builtin_await_calls(FP_LEVEL_IPI);
	} else {
		/* Its request block is not one of fp_call_many()'s, whose calls may pass it. */
		fp_builtin_await_posted(FP_ALL);
		fp_call_there(cpu, func, info, FP_CALL_SINGLE);
	}
	put_cpu();
	return 0;
}

static inline int smp_call_function_any(const struct cpumask *mask, smp_call_func_t func,
					void *info, int wait)
{
	unsigned int self = get_cpu();
	int error = smp_call_function_single(
		cpumask_test_cpu(self, mask) ? self : cpumask_any(mask), func, info, wait);

	put_cpu();
	return error;
}

typedef struct __call_single_data {
	smp_call_func_t func;
	void *info;
	unsigned int fp_busy;
} call_single_data_t;

#define CSD_INIT(function, argument) ((call_single_data_t){function, argument, 0})
#define INIT_CSD(csd, function, argument) ((void)(*(csd) = CSD_INIT(function, argument)))

/* The request is free again before its function runs. */
static inline void fp_run_csd(void *request)
{
	call_single_data_t *csd = request;
	smp_call_func_t func = csd->func;
	void *info = csd->info;

	smp_store_release(&csd->fp_busy, 0);
	func(info);
}

static inline int smp_call_function_single_async(int cpu, call_single_data_t *csd)
{
	if (READ_ONCE(csd->fp_busy))
		return -16; /* EBUSY */
	if (!cpu_online(cpu))
		return -6; /* ENXIO */

	WRITE_ONCE(csd->fp_busy, 1);
	if ((unsigned int)cpu == get_cpu()) {
		fp_call_here(fp_run_csd, csd);
	} else {
		fp_call_there(cpu, fp_run_csd, csd, FP_CALL_QUEUED);
	}
	put_cpu();
	return 0;
}

#endif
