/* Stand-in: all CPUs have the features that set-up forces on, and no erratum (R11). */
#ifndef FP_STANDIN_CPUFEATURE_H
#define FP_STANDIN_CPUFEATURE_H

#include <linux/kernel.h>

#include "arch/x86/include/asm/cpufeatures.h"

static DECLARE_BITMAP(x86_capability, 32 * (NCAPINTS + NBUGINTS));

#define setup_force_cpu_cap(feature) __set_bit(feature, x86_capability)
#define boot_cpu_has(feature) test_bit(feature, x86_capability)
#define boot_cpu_has_bug boot_cpu_has
#define cpu_feature_enabled boot_cpu_has
#define static_cpu_has boot_cpu_has
#define static_cpu_has_bug boot_cpu_has
#define this_cpu_has boot_cpu_has

#endif
