/* Stand-in: events are not counted. */
#define count_vm_tlb_event(event) ((void)0)
#define count_vm_tlb_events(event, count) ((void)(count))
#define count_vm_event count_vm_tlb_event
#define count_vm_events count_vm_tlb_events
