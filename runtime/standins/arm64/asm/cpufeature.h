/* Stand-in: CnP if it is assumed (R13), and no other optional feature, mitigation or erratum. */
#define system_supports_cnp() fp_assumed("smt-shared-hits")

#define alternative_has_cap_likely(capability) false
#define alternative_has_cap_unlikely(capability) false
#define alternative_has_feature_likely(capability) false
#define alternative_has_feature_unlikely(capability) false
#define cpus_have_cap(capability) false
#define cpus_have_const_cap(capability) false
#define cpus_have_final_cap(capability) false
#define lpa2_is_enabled() false
#define system_supports_tlb_range() false
#define system_uses_hw_pan() false
#define system_uses_ttbr0_pan() false
