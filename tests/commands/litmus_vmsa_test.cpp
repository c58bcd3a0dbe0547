// Litmus tests of translation.
#include "litmus.hpp"

namespace flushproof::test {
namespace {

Finished run_vmsa(const std::string& initial, const Words& threads, const std::string& end,
                  const std::string& variants = "vmsa,fatal") {
  return run_litmus(litmus_text(initial, threads, end, "AArch64"), "--variant " + variants);
}

TEST(LitmusVmsa, AnOldTranslationLastsUntilItsTlbiIsFinished) {
  const auto reads_after = [](const std::string& flush) {
    return observation_of(run_vmsa("x=1; 0:X1=PTE(x); 0:X0=(oa:PA(x),valid:0); 0:X3=x;",
                                   {"STR X0,[X1];LSR X5,X3,#12;" + flush + ";LDR W2,[X3]"},
                                   "exists (0:X2=1)"));
  };
  EXPECT_EQ(reads_after("DSB ISH;TLBI VAAE1IS,X5;DSB ISH;ISB"), "Never");
  EXPECT_EQ(reads_after("DSB ISH;TLBI VAAE1IS,X5;DSB ISH"), "Sometimes");
  EXPECT_EQ(reads_after("DMB ISH;TLBI VAAE1IS,X5;DSB ISH;ISB"), "Sometimes");
  EXPECT_EQ(reads_after("DSB ISH;ISB"), "Sometimes");
}

TEST(LitmusVmsa, AConditionMayAskForAFault) {
  const auto faults_with = [](const std::string& field) {
    return observation_of(run_vmsa("[PTE(x)]=(oa:PA(x)," + field + "); 0:X3=x;", {"STR W2,[X3]"},
                                   "exists (fault(P0,x))"));
  };
  EXPECT_EQ(faults_with("valid:1"), "Never");
  EXPECT_EQ(faults_with("valid:0"), "Always");
  EXPECT_EQ(faults_with("db:0"), "Always");
}

TEST(LitmusVmsa, WhatIsNotModelledIsRefused) {
  EXPECT_TRUE(is_refused(run_vmsa("0:X3=x;", {"LDR W2,[X3]"}, "exists (0:X2=0)", "vmsa"),
                         {"only fatal faults"}));
  EXPECT_TRUE(is_refused(run_vmsa("0:X3=x;", {"TLBI VMALLE1"}, "exists (0:X2=0)", "mixed"),
                         {"only the variant vmsa"}));
}

}  // namespace
}  // namespace flushproof::test
