// What a call of a changed function costs.
#include "tests/commands/review/reviewed.hpp"

namespace flushproof::test {
namespace {

class Costs : public ReviewTest {
 public:
  /// Of f(), which CPU 0 calls, once a patch has given it `body`: "loads 1-2, locks 1+".
  std::string costs(const std::string& body, const std::string& options = "--cpus 1",
                    const std::string& other_cpus = "") {
    const std::string source = R"(#include <flushproof.h>
int x, y, coin;
FP_GHOST int ghost;
DEFINE_SPINLOCK(lock);
DEFINE_PER_CPU(int, own);
void fp_setup(void) { coin = fp_choose(2); }
void handler(void *unused) { y = 1; smp_mb(); }
void callee(void) { x = 1; }
void f(void)
{
  BODY;
}
void fp_main(unsigned cpu) { if (cpu == 0) f(); else { )" +
                               other_cpus + "; } }\n";
    const std::string before = edited(source, "BODY", "");
    const Reviewed run =
        review(before, diff_of(before, edited(source, "BODY", body)), "--memory sc " + options);
    if (run.json.is_null()) return run.err;
    for (const auto& row : run.json["costs"]) {
      if (row["function"] == "f") return words_for(row["after"]);
    }
    return "no costs";
  }

  static std::string words_for(const nlohmann::json& costs) {
    std::string text;
    for (const auto& [kind, range] : costs.items()) {
      if (range["most"] == 0) continue;
      text += (text.empty() ? "" : ", ") + kind + " " + range["least"].dump();
      if (range["most"] != range["least"])
        text += range["most"].is_null() ? "+" : "-" + range["most"].dump();
    }
    return text;
  }
};

TEST_F(Costs, EachKindIsCountedWithCalleesButNoGhostsOrLocals) {
  EXPECT_EQ(costs("int a[2] = {x, 0}; ghost += a[0]; callee(); xchg(&y, 1); cmpxchg(&y, 1, 2);"
                  "smp_mb(); spin_lock(&lock); spin_unlock(&lock); fp_flush_icache(0);"
                  "fp_flush_tlb(0, FP_ALL, FP_BROADCAST); fp_flush_wait()",
                  "--cpus 1 --arch arm64"),
            "atomics 2, barriers 2, broadcasts 1, loads 1, local_flushes 1, locks 1, stores 2");
}

TEST_F(Costs, IpisCountButHandlersDoNot) {
  EXPECT_EQ(costs("fp_send_ipi(1, handler, NULL); fp_firmware_call(7, handler, NULL)", "--cpus 3"),
            "ipis 3");
  EXPECT_EQ(costs("x = 1; x = 2", "--cpus 2", "fp_send_ipi(0, handler, NULL)"), "stores 2");
}

TEST_F(Costs, OnlyPathsThatCanHappenCount) {
  EXPECT_EQ(costs("if (coin) smp_mb(); if (!coin) smp_mb()"), "barriers 1, loads 2");
  EXPECT_EQ(costs("if (x) smp_mb()"), "loads 1");
  EXPECT_EQ(costs("if (x) smp_mb()", "--cpus 2", "x = 1"), "barriers 0-1, loads 1");
}

TEST_F(Costs, ACountedLoopIsExactAndASpinHasNoMost) {
  EXPECT_EQ(costs("for (int i = 0; i < 300; i++) x = 1"), "stores 300");
  EXPECT_EQ(costs("while (!READ_ONCE(x)) cpu_relax(); y = 1", "--cpus 2", "x = 1"),
            "loads 1+, stores 1");
}

TEST_F(Costs, AViolationOnOnePathHidesNoOther) {
  EXPECT_EQ(costs("fp_assert(coin); x = 1; x = 2; x = 3"), "loads 1, stores 3");
}

TEST_F(Costs, ATaskThatMovesKeepsItsCount) {
  EXPECT_EQ(costs("fp_migratable(1, callee, callee); y = 1; y = 2", "--cpus 2"), "stores 2");
}

TEST_F(Costs, PerCpuDataCostsWhatItDoesInLinux) {
  const auto loads = [&](const std::string& body) {
    std::string all;
    for (const std::string arch : {"riscv", "x86", "arm64"})
      all += "(" + costs(body, "--cpus 1 --arch " + arch) + ")";
    return all;
  };
  EXPECT_EQ(loads("ghost = per_cpu(own, smp_processor_id())"), "(loads 3)(loads 3)(loads 3)");
  EXPECT_EQ(loads("ghost = *this_cpu_ptr(&own)"), "(loads 3)(loads 2)(loads 1)");
  EXPECT_EQ(loads("ghost = this_cpu_read(own)"), "(loads 3)(loads 1)(loads 1)");
}

TEST(CostsOfThePatches, EachShowsItsGain) {
  const auto change = [](const std::string& arguments, const std::string& function,
                         const std::string& figure) {
    const Reviewed run(flushproof(words_of("review --memory sc --json " + arguments)));
    const nlohmann::json::json_pointer at("/" + figure);
    for (const auto& row : run.json.at("costs")) {
      if (row["function"] == function)
        return row["before"][at].dump() + " to " + row["after"][at].dump();
    }
    return run.out;
  };
  EXPECT_EQ(change("riscv-icache --variant own-cpu --reverse", "switch_mm", "loads/most"),
            "4 to 3");
  EXPECT_EQ(change("x86-shootdown --variant pruned", "native_flush_tlb_others", "ipis/most"),
            "3 to 2");
  EXPECT_EQ(change("riscv-gup --variant slow --reverse --cpus 2", "gup_fast", "locks/most"),
            "2 to 0");
  EXPECT_EQ(change("arm64-asid --variant cpu-first --reverse --cpus 1", "check_and_switch_context",
                   "loads/least"),
            "8 to 5");
}

}  // namespace
}  // namespace flushproof::test
