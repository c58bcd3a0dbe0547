// flushproof: --arch x86 --cpus 1
/*
 * The pruning function alone, on any mask, any partition of WIDTH CPUs into cores, and either bit.
 *
 * Each core that has a CPU in the mask must keep one, and no CPU number may be out of range. Past a
 * width of about 6 this needs --engine z3.
 */
#ifndef WIDTH
#define WIDTH 4
#endif
#define NR_CPUS WIDTH

#include "kernel.c"

#ifndef prune_siblings
#define prune_siblings(targets, coin) /* without a variant, nothing is pruned */
#endif

/* A CPU either founds a core, or joins one that a lower CPU has founded. */
static void choose_cores(void)
{
	unsigned int founder[NR_CPUS];
	unsigned int cpu, other;

	for (cpu = 0; cpu < NR_CPUS; cpu++) {
		founder[cpu] = fp_choose(cpu + 1);
		for (other = 0; other < cpu; other++)
			fp_assume(founder[cpu] != other || founder[other] == other);
	}
	for (cpu = 0; cpu < NR_CPUS; cpu++) {
		for (other = 0; other < NR_CPUS; other++) {
			if (founder[cpu] == founder[other])
				__cpumask_set_cpu(other, &cpu_sibling_map[cpu]);
		}
	}
}

void fp_main(unsigned int self)
{
	/* The first number out of range is a canary, unless it is outside the mask's memory anyway.
	 */
	const bool has_canary = NR_CPUS % BITS_PER_LONG;
	cpumask_t before, after;
	unsigned int cpu;

	choose_cores();
	cpumask_clear(&before);
	for (cpu = 0; cpu < NR_CPUS; cpu++) {
		if (fp_choose(2))
			__cpumask_set_cpu(cpu, &before);
	}

	cpumask_copy(&after, &before);
	if (has_canary)
		__cpumask_set_cpu(NR_CPUS, &after);
	prune_siblings(&after, fp_choose(2));

	fp_assert(!has_canary || cpumask_test_cpu(NR_CPUS, &after));
	for_each_cpu(cpu, &before)
		fp_assert(cpumask_intersects(&cpu_sibling_map[cpu], &after));
}
