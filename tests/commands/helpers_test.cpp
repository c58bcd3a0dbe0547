// The stand-ins for everyday kernel helpers mean what Linux's do.
#include "tests/support/command.hpp"

namespace flushproof::test {
namespace {

/// The verdict when each of two CPUs runs `body`, as a function of a made-up tree.
std::string in_a_tree(const std::string& body) {
  Folder folder;
  folder.write("linux/Makefile", "VERSION = 7\nPATCHLEVEL = 1\n");
  folder.write("linux/mm/x.c", R"(static DEFINE_RAW_SPINLOCK(lock);
static int inside;
static void nothing(void *info) {}
static void entry(unsigned int cpu)
{
)" + body + "\n}\n");
  folder.write("test.c", R"(#include <debug.h>
#include "mm/x.c"
void fp_main(unsigned int cpu)
{
  entry(cpu);
  fp_enter_user(NULL);
})");
  return verdict_of(check_target({"test.c", "--tree", "linux", "--memory", "sc"}, {folder.path()}));
}

TEST(Helpers, ArithmeticIsLinuxs) {
  EXPECT_EQ(in_a_tree(R"(
    unsigned long five = 5, eight = 8;
    static_assert(ilog2(SZ_2M) == 21);
    BUG_ON(!is_power_of_2(eight) || is_power_of_2(five) || is_power_of_2(0));
    BUG_ON(order_base_2(0) || order_base_2(1) || order_base_2(five) != 3 || order_base_2(8) != 3);
    BUG_ON(roundup_pow_of_two(five) != 8 || rounddown_pow_of_two(five) != 4);
    BUG_ON(roundup(five, 3) != 6 || rounddown(five, 3) != 3 || DIV_ROUND_UP_ULL(five, 2) != 3);
    BUG_ON(clamp(five, 6UL, 7UL) != 6 || clamp_val(eight, 6, 7) != 7 || min3(3, 1, 2) != 1);
    BUG_ON(min(min(eight, five), max(eight, five)) != 5 || min(five, min(eight, 6UL)) != 5);
    BUG_ON(!in_range(five, 5, 1) || in_range(five, 4, 1) || in_range(five, 6, 9));
    BUG_ON(upper_32_bits(five << 32 | 8) != 5 || lower_32_bits(five << 32 | 8) != 8);
    swap(five, eight);
    BUG_ON(five != 8 || eight != 5);)"),
            "holds");
}

TEST(Helpers, AGuardLastsToTheEndOfItsScope) {
  const std::string section = "BUG_ON(inside++); inside--;";
  EXPECT_EQ(in_a_tree("guard(raw_spinlock_irqsave)(&lock); BUG_ON(!irqs_disabled());" + section),
            "holds");
  EXPECT_EQ(in_a_tree("scoped_guard(raw_spinlock, &lock) {" + section + "if (cpu) return; }"),
            "holds");
  EXPECT_EQ(in_a_tree("scoped_guard(raw_spinlock, &lock) {}" + section), "violated:assertion");
  EXPECT_EQ(in_a_tree("guard(preempt)(); guard(irq)(); BUG_ON(smp_processor_id() != cpu);"),
            "holds");
}

TEST(Helpers, TheDebugChecksFindWhatAMoveOrASecondSenderWould) {
  for (const char* wrong :
       {"smp_processor_id();", "BUG_ON(raw_smp_processor_id() != cpu);", "preempt_disable();",
        "guard(irq)(); if (cpu) on_each_cpu(nothing, NULL, 1);"})
    EXPECT_EQ(in_a_tree(wrong), "violated:assertion") << wrong;
  EXPECT_EQ(in_a_tree("raw_smp_processor_id(); on_each_cpu(nothing, NULL, 1);"), "holds");
}

}  // namespace
}  // namespace flushproof::test
