/*
 * Firmware's requests to other harts: TLB fences, and a security monitor's changes to memory
 * protection (PMP). Interrupts are off, so a hart that waits must serve requests by polling.
 */
#include <flushproof.h>

/* For each hart, a bit for each sender that it has yet to answer. */
static unsigned long tlb_queue[NR_CPUS], pmp_queue[NR_CPUS];

static void serve(unsigned long *queue, void (*action)(void))
{
	unsigned long *own = &queue[smp_processor_id()];
	unsigned long senders = smp_load_acquire(own);
	unsigned int sender;

	for_each_set_bit(sender, &senders, NR_CPUS) {
		action();
		clear_bit_unlock(sender, own);
	}
}

static void tlb_fence(void)
{
	fp_flush_tlb(FP_ALL, FP_ALL, 0);
}

static void pmp_update(void)
{
	/* The model has no PMP registers. */
}

static void handle_ipi(void *unused)
{
	smp_mb();
	serve(tlb_queue, tlb_fence);
	serve(pmp_queue, pmp_update);
}

static void send(unsigned long *queue, unsigned int target)
{
	set_bit(smp_processor_id(), &queue[target]);
	wmb();
	fp_send_ipi(target, handle_ipi, NULL);
}

static bool answered(unsigned long *queue, unsigned int target)
{
	return !test_bit_acquire(smp_processor_id(), &queue[target]);
}

static void tlb_request(unsigned int target)
{
	send(tlb_queue, target);
	while (!answered(tlb_queue, target))
		serve(tlb_queue, tlb_fence);
}

static void pmp_request(unsigned int target)
{
	send(pmp_queue, target);
	while (!answered(pmp_queue, target)) {
		serve(pmp_queue, pmp_update);
		serve(tlb_queue, tlb_fence);
	}
}
