/* Stand-in: events are not counted. */
#define count_vm_tlb_event(event) ((void)0)
#define count_vm_tlb_events(event, count) ((void)(count))
