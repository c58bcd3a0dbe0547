/* Stand-in: invalidating every instruction cache (R16). */
#define icache_is_aliasing() false
#define icache_inval_all_pou() (fp_flush_icache(FP_BROADCAST), fp_flush_wait())
