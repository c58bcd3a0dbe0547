// flushproof: --arch riscv --cpus 2 --memory sc
/*
 * Each hart enters firmware, and asks the next for a TLB fence or for a PMP update.
 */
#ifndef KINDS
#define KINDS 2 /* 1: only TLB fences, as without the monitor */
#endif

static FP_GHOST unsigned int pmp_requests;

void fp_main(unsigned int cpu)
{
	unsigned int target = (cpu + 1) % NR_CPUS;

	local_irq_disable();
	if (fp_choose(KINDS) == 0) {
		tlb_request(target);
	} else {
		pmp_requests++;
		pmp_request(target);
	}
	local_irq_enable();
}

void fp_final(void)
{
	if (KINDS == 2 && pmp_requests == 1)
		fp_cover("requests of both kinds are answered");
}
