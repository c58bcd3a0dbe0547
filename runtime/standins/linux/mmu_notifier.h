/* Stand-in: no device keeps translations (R11). */
#define mmu_notifier_arch_invalidate_secondary_tlbs(mm, start, end) ((void)0)
#define mmu_notifier_invalidate_range(mm, start, end) ((void)0)
