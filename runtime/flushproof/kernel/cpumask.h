/* Sets of CPUs. As in Linux without its debug options, a CPU number is not checked. */
#ifndef FP_KERNEL_CPUMASK_H
#define FP_KERNEL_CPUMASK_H

#include <flushproof/kernel/bitmap.h>

/* FP_CPUS is the number of CPUs that run. */
#ifndef NR_CPUS
#define NR_CPUS FP_CPUS
#endif
#define nr_cpu_ids ((unsigned int)(NR_CPUS))
#define nr_cpumask_bits nr_cpu_ids

typedef struct cpumask {
	DECLARE_BITMAP(bits, NR_CPUS);
} cpumask_t;
typedef struct cpumask cpumask_var_t[1];

/* clang-format off */
#define CPU_MASK_NONE { { 0 } }
#define CPU_MASK_CPU0 { { 1 } }
#define CPU_MASK_ALL { { [0 ... BITS_TO_LONGS(NR_CPUS) - 1] = ~0UL,				\
			 [BITS_TO_LONGS(NR_CPUS) - 1] = ~0UL >> (-(NR_CPUS) & 63) } }

#define FP_ONLINE_BITS (~0UL >> (64 - FP_CPUS))
static const struct cpumask fp_online_cpus = { { FP_ONLINE_BITS } };
static const struct cpumask fp_no_cpus = CPU_MASK_NONE, fp_all_cpus = CPU_MASK_ALL;

#define FP_CPUS_4(n) { { BIT(n) } }, { { BIT(n + 1) } }, { { BIT(n + 2) } }, { { BIT(n + 3) } }
#define FP_CPUS_16(n) FP_CPUS_4(n), FP_CPUS_4(n + 4), FP_CPUS_4(n + 8), FP_CPUS_4(n + 12)
static const struct cpumask fp_single_cpus[] = {
	FP_CPUS_16(0), FP_CPUS_16(16), FP_CPUS_16(32), FP_CPUS_16(48)
};
/* clang-format on */

#define cpu_online_mask (&fp_online_cpus)
#define cpu_possible_mask cpu_online_mask
#define cpu_present_mask cpu_online_mask
#define cpu_none_mask (&fp_no_cpus)
#define cpu_all_mask (&fp_all_cpus)
#define num_online_cpus() ((unsigned int)FP_CPUS)
#define num_possible_cpus() num_online_cpus()
#define num_present_cpus() num_online_cpus()
#define cpu_online(cpu) ((unsigned int)(cpu) < FP_CPUS)
#define cpu_possible(cpu) cpu_online(cpu)
#define cpu_present(cpu) cpu_online(cpu)
#define cpumask_of(cpu) (&fp_single_cpus[cpu])
/* Linux's helpers are functions, so they take a handler's void pointer too. */
#define cpumask_bits(mask) (((struct cpumask *)(mask))->bits)
#define to_cpumask(bitmap) ((struct cpumask *)(bitmap))
#define cpumask_size() sizeof(struct cpumask)

/* As without CONFIG_CPUMASK_OFFSTACK, there is nothing to allocate. */
#define alloc_cpumask_var(variable, flags) ((void)(variable), true)
#define zalloc_cpumask_var(variable, flags) (cpumask_clear(*(variable)), true)
#define free_cpumask_var(mask) ((void)(mask))
#define cpumask_available(mask) ((void)(mask), true)

#define cpumask_test_cpu(cpu, mask) test_bit((unsigned int)(cpu), cpumask_bits(mask))
#define cpumask_set_cpu(cpu, mask) set_bit((unsigned int)(cpu), cpumask_bits(mask))
#define cpumask_clear_cpu(cpu, mask) clear_bit((unsigned int)(cpu), cpumask_bits(mask))
#define cpumask_assign_cpu(cpu, mask, value) \
	assign_bit((unsigned int)(cpu), cpumask_bits(mask), value)
#define __cpumask_set_cpu(cpu, mask) __set_bit((unsigned int)(cpu), cpumask_bits(mask))
#define __cpumask_clear_cpu(cpu, mask) __clear_bit((unsigned int)(cpu), cpumask_bits(mask))
#define __cpumask_assign_cpu(cpu, mask, value) \
	__assign_bit((unsigned int)(cpu), cpumask_bits(mask), value)
#define cpumask_test_and_set_cpu(cpu, mask) \
	test_and_set_bit((unsigned int)(cpu), cpumask_bits(mask))
#define cpumask_test_and_clear_cpu(cpu, mask) \
	test_and_clear_bit((unsigned int)(cpu), cpumask_bits(mask))

#define cpumask_setall(to) ((void)bitmap_fill(cpumask_bits(to), NR_CPUS))
#define cpumask_clear(to) ((void)bitmap_zero(cpumask_bits(to), NR_CPUS))
#define cpumask_copy(to, a) ((void)bitmap_copy(cpumask_bits(to), cpumask_bits(a), NR_CPUS))
#define cpumask_complement(to, a) \
	((void)bitmap_complement(cpumask_bits(to), cpumask_bits(a), NR_CPUS))
#define cpumask_and(to, a, b) \
	bitmap_and(cpumask_bits(to), cpumask_bits(a), cpumask_bits(b), NR_CPUS)
#define cpumask_andnot(to, a, b) \
	bitmap_andnot(cpumask_bits(to), cpumask_bits(a), cpumask_bits(b), NR_CPUS)
#define cpumask_or(to, a, b) \
	((void)bitmap_or(cpumask_bits(to), cpumask_bits(a), cpumask_bits(b), NR_CPUS))
#define cpumask_xor(to, a, b) \
	((void)bitmap_xor(cpumask_bits(to), cpumask_bits(a), cpumask_bits(b), NR_CPUS))

#define cpumask_empty(a) bitmap_empty(cpumask_bits(a), NR_CPUS)
#define cpumask_full(a) bitmap_full(cpumask_bits(a), NR_CPUS)
#define cpumask_weight(a) bitmap_weight(cpumask_bits(a), NR_CPUS)
#define cpumask_weight_and(a, b) bitmap_weight_and(cpumask_bits(a), cpumask_bits(b), NR_CPUS)
#define cpumask_equal(a, b) bitmap_equal(cpumask_bits(a), cpumask_bits(b), NR_CPUS)
#define cpumask_subset(a, b) bitmap_subset(cpumask_bits(a), cpumask_bits(b), NR_CPUS)
#define cpumask_intersects(a, b) bitmap_intersects(cpumask_bits(a), cpumask_bits(b), NR_CPUS)

/* Each gives nr_cpu_ids if there is none. */
#define cpumask_next(cpu, a) ((unsigned int)find_next_bit(cpumask_bits(a), NR_CPUS, (int)(cpu) + 1))
#define cpumask_next_zero(cpu, a) \
	((unsigned int)find_next_zero_bit(cpumask_bits(a), NR_CPUS, (int)(cpu) + 1))
#define cpumask_next_and(cpu, a, b) \
	((unsigned int)find_next_and_bit(cpumask_bits(a), cpumask_bits(b), NR_CPUS, (int)(cpu) + 1))
#define cpumask_first(a) cpumask_next(-1, a)
#define cpumask_first_zero(a) cpumask_next_zero(-1, a)
#define cpumask_first_and(a, b) cpumask_next_and(-1, a, b)
#define cpumask_last(a) ((unsigned int)find_last_bit(cpumask_bits(a), NR_CPUS))
#define cpumask_nth(n, a) ((unsigned int)find_nth_bit(cpumask_bits(a), NR_CPUS, n))
#define cpumask_any(a) cpumask_first(a)
#define cpumask_any_and(a, b) cpumask_first_and(a, b)

#define for_each_cpu(cpu, mask) for_each_set_bit(cpu, cpumask_bits(mask), NR_CPUS)
#define for_each_cpu_and(cpu, a, b) \
	FP_EACH_BIT(cpu, cpumask_bits(a)[fp_i] & cpumask_bits(b)[fp_i], NR_CPUS)
#define for_each_cpu_andnot(cpu, a, b) \
	FP_EACH_BIT(cpu, cpumask_bits(a)[fp_i] & ~cpumask_bits(b)[fp_i], NR_CPUS)
#define for_each_cpu_or(cpu, a, b) \
	FP_EACH_BIT(cpu, cpumask_bits(a)[fp_i] | cpumask_bits(b)[fp_i], NR_CPUS)
#define for_each_cpu_not(cpu, mask) for_each_clear_bit(cpu, cpumask_bits(mask), NR_CPUS)
#define for_each_cpu_from(cpu, mask) for_each_set_bit_from(cpu, cpumask_bits(mask), NR_CPUS)
#define for_each_cpu_wrap(cpu, mask, start) \
	for_each_set_bit_wrap(cpu, cpumask_bits(mask), NR_CPUS, start)
#define for_each_online_cpu(cpu) for ((cpu) = 0; (cpu) < FP_CPUS; (cpu)++)
#define for_each_possible_cpu(cpu) for_each_online_cpu(cpu)
#define for_each_present_cpu(cpu) for_each_online_cpu(cpu)

static inline unsigned int cpumask_any_but(const struct cpumask *mask, unsigned int but)
{
	unsigned int cpu = cpumask_first(mask);

	return cpu == but ? cpumask_next(cpu, mask) : cpu;
}

static inline unsigned int cpumask_any_and_but(const struct cpumask *a, const struct cpumask *b,
					       unsigned int but)
{
	unsigned int cpu = cpumask_first_and(a, b);

	return cpu == but ? cpumask_next_and(cpu, a, b) : cpu;
}

#endif
