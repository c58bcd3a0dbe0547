/* RISC-V's flush of every icache, through firmware or by IPI. */
#include <flushproof.h>

#ifndef SBI
#define SBI 1 /* 0: remote fences go by IPI */
#endif

static void ipi_remote_fence_i(void *unused)
{
	fp_flush_icache(0);
}

static void flush_icache_all(void)
{
	fp_flush_icache(0);

	/* R15: another hart's fence.i does not see a store that is still in this hart's buffer. */
	wmb();

	if (SBI)
		fp_firmware_call(cpumask_bits(cpu_online_mask)[0], ipi_remote_fence_i, NULL);
	else
		on_each_cpu(ipi_remote_fence_i, NULL, true);
}
