/* Stand-in: there are no cache lines to share. */
#define L1_CACHE_BYTES 64
#define SMP_CACHE_BYTES L1_CACHE_BYTES
#define __cacheline_aligned
#define __cacheline_aligned_in_smp
#define prefetch(address) ((void)(address))
#define prefetchw prefetch
