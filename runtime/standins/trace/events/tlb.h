/* Stand-in: tracing is off. */
#define trace_tlb_flush(reason, pages) ((void)0)
