/* Stand-in: the branch predictor is not modelled. */
#define arm64_apply_bp_hardening() ((void)0)
