// The three architectures' memory models, through litmus tests. herd7 gives the same observations.
#include "tests/commands/litmus.hpp"

namespace flushproof::test {
namespace {

std::string seen_on(const std::string& arch, const std::string& initial, const Words& threads,
                    const std::string& condition, const std::string& options = "") {
  return observation_of(
      run_litmus(litmus_text(initial, threads, "exists " + condition, arch), options));
}

/// P1 loads y into t1, runs `between`, and stores t0 to x. Can P0, which is fenced, have copied
/// that?
std::string riscv_load_buffering(const std::string& between) {
  return seen_on("RISCV", "0:a0=x; 0:a1=y; 0:t0=1; 1:a0=x; 1:a1=y; 1:a2=z; 1:t0=1;",
                 {"lw t1,(a0);fence rw,rw;sw t0,(a1)", "lw t1,(a1);" + between + ";sw t0,(a0)"},
                 "0:t1=1 /\\ 1:t1=1");
}

TEST(Rvwmo, AStoreOvertakesALoadThatItDoesNotDependOn) {
  for (const char* free : {"nop", "fence r,r", "fence w,w", "fence w,r", "sw t1,(a2)"})
    EXPECT_EQ(riscv_load_buffering(free), "Sometimes") << free;
  for (const char* held :
       {"fence r,w", "fence.tso", "xor t2,t1,t1;add t0,t0,t2", "xor t2,t1,t1;add a0,a0,t2",
        "bnez t1,next;next:", "xor t2,t1,t1;add a2,a2,t2;lw t3,(a2)",
        "sw t1,(a2);lw t2,(a2);xor t2,t2,t2;add t0,t0,t2"}) {
    EXPECT_EQ(riscv_load_buffering(held), "Never") << held;
  }
}

TEST(Rvwmo, AStoreConditionalThatFailsHasNoAddress) {
  EXPECT_EQ(riscv_load_buffering("xor t2,t1,t1;add a3,a2,t2;lr.w t3,(a2);sc.w t4,t0,(a3)"),
            "Sometimes");
}

TEST(Rvwmo, LrAndScCountAtomicallyAndMayFail) {
  const std::string initial = "0:a0=x; 1:a0=x;";
  const std::string once = "lr.w t0,(a0);addi t0,t0,1;sc.w t1,t0,(a0)";
  EXPECT_EQ(seen_on("RISCV", initial, {once, once}, "0:t1=0 /\\ 1:t1=0 /\\ x=1"), "Never");
  EXPECT_EQ(seen_on("RISCV", initial, {once, once}, "x=0"), "Sometimes");
  const std::string retried = "again: " + once + ";bnez t1,again";
  EXPECT_EQ(seen_on("RISCV", initial, {retried, retried}, "x=2"), "Always");
}

TEST(Rvwmo, ALoadOfWhatAnAmoWroteFollowsIt) {
  const auto after = [](const std::string& write) {
    return seen_on("RISCV", "0:a0=x; 0:a1=y; 0:t0=1; 1:a0=x; 1:a1=y; 1:t0=2;",
                   {"sw t0,(a0);fence w,w;sw t0,(a1)",
                    write + ";lw t2,(a1);xor t2,t2,t2;add a0,a0,t2;lw t3,(a0)"},
                   "y=2 /\\ 1:t1=1 /\\ 1:t3=0");
  };
  EXPECT_EQ(after("amoswap.w t1,t0,(a1)"), "Never");
  EXPECT_EQ(after("lw t1,(a1);sw t0,(a1)"), "Sometimes");
}

constexpr const char* arm_registers =
    "0:X0=x; 0:X1=y; 0:X2=z; 0:X3=1; 1:X0=x; 1:X1=y; 1:X2=z; 1:X3=1;";

/// P1 has y in W4 by `read_flag`, and then loads x.
std::string arm_message(const std::string& read_flag) {
  return seen_on("AArch64", arm_registers, {"STR W3,[X0];STLR W3,[X1]", read_flag + ";LDR W5,[X0]"},
                 "1:X4=1 /\\ 1:X5=0");
}

TEST(Armv8, ABranchOrAPickOrdersALoadOnlyWithAnIsb) {
  const std::string load = "LDR W4,[X1];";
  const std::string pick = load + "CMP W4,#1;CSEL W6,W7,W8,EQ;";
  EXPECT_EQ(arm_message(load + "CBNZ W4,L0;L0:"), "Sometimes");
  EXPECT_EQ(arm_message(load + "ISB"), "Sometimes");
  EXPECT_EQ(arm_message(load + "CBNZ W4,L0;L0:;ISB"), "Never");
  EXPECT_EQ(arm_message(pick + "ADD X0,X0,W6,SXTW"), "Sometimes");
  EXPECT_EQ(arm_message(pick + "STR W6,[X2];LDR W6,[X2];CBNZ W6,L0;L0:;ISB"), "Never");
}

TEST(Armv8, BarriersAndAcquiresOrderWhatTheyName) {
  for (const char* held : {"LDAR W4,[X1]", "LDAPR W4,[X1]", "LDR W4,[X1];DMB ISHLD",
                           "LDR W4,[X1];DSB LD", "SWPA W3,W4,[X1]"}) {
    EXPECT_EQ(arm_message(held), "Never") << held;
  }
  for (const char* free : {"LDR W4,[X1];DMB ISHST", "LDR W4,[X1];LDAR W6,[X2]", "SWP W3,W4,[X1]"})
    EXPECT_EQ(arm_message(free), "Sometimes") << free;
}

TEST(Armv8, OnlyLdarWaitsForAnEarlierRelease) {
  const auto both_miss = [](const std::string& load) {
    return seen_on("AArch64", arm_registers,
                   {"STLR W3,[X0];" + load + " W4,[X1]", "STLR W3,[X1];" + load + " W4,[X0]"},
                   "0:X4=0 /\\ 1:X4=0");
  };
  EXPECT_EQ(both_miss("LDAR"), "Never");
  EXPECT_EQ(both_miss("LDAPR"), "Sometimes");
}

TEST(Armv8, AnExclusivePairInALoopEnds) {
  EXPECT_EQ(seen_on("AArch64", arm_registers,
                    {"LDR W4,[X0];STLR W3,[X1]",
                     "LDR W4,[X1];L0:;LDXR W5,[X1];STXR W6,W3,[X1];CBNZ W6,L0;STR W3,[X0]"},
                    "0:X4=1 /\\ 1:X4=1"),
            "Sometimes");
}

// These two are as Arm's catalogue has them.
TEST(Armv8, TheReadOfACasDoesNotWaitForWhatItIsComparedWith) {
  const auto through = [](const std::string& rest) {
    return seen_on("AArch64", arm_registers,
                   {"LDR W4,[X0];STLR W3,[X1]", "LDR W4,[X1];EOR W5,W4,W4;CAS W5,W3,[X2];" + rest +
                                                    "EOR W5,W5,W5;STR W3,[X0,W5,SXTW]"},
                   "0:X4=1 /\\ 1:X4=1");
  };
  EXPECT_EQ(through(""), "Sometimes");
  EXPECT_EQ(through("LDR W5,[X2];"), "Never");
}

TEST(X86Tso, OnlyALoadPassesOnlyAStore) {
  const auto both_miss = [](const std::string& between) {
    return seen_on(
        "X86_64", "",
        {"movl $1,(x);" + between + ";movl (y),%eax", "movl $1,(y);" + between + ";movl (x),%eax"},
        "0:rax=0 /\\ 1:rax=0");
  };
  EXPECT_EQ(both_miss("movl $1,(z)"), "Sometimes");
  EXPECT_EQ(both_miss("mfence"), "Never");
  EXPECT_EQ(both_miss("xchgl %ebx,(z)"), "Never");
  EXPECT_EQ(seen_on("X86_64", "", {"movl $1,(x);movl $1,(y)", "movl (y),%eax;movl (x),%ebx"},
                    "1:rax=1 /\\ 1:rbx=0"),
            "Never");
}

TEST(LitmusVariants, ThatChangeTheModelAreRefused) {
  const auto under = [](const std::string& variant) {
    return run_litmus(litmus_text("0:X0=x;", {"LDR W1,[X0]"}, "exists x=0", "AArch64"),
                      "--variant " + variant);
  };
  EXPECT_EQ(observation_of(under("mixed")), "Always");
  EXPECT_TRUE(is_refused(under("mixed,memtag"), {"memtag"}));
}

}  // namespace
}  // namespace flushproof::test
