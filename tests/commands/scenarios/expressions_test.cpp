// Generated expressions, against the values that the host's C compiler gives them.
#include <random>

#include "tests/support/command.hpp"

namespace flushproof::test {
namespace {

/// Nothing that it writes is undefined under -fwrapv, or depends on whether char is signed.
class Expressions {
 public:
  explicit Expressions(std::uint64_t seed) : random_(seed) {}

  /// v0 to v8 have one type each, and `bits` has bit-fields.
  std::string variables() {
    std::string text = "typedef unsigned long U;\n";
    for (std::size_t i = 0; i < types_.size(); ++i)
      text += types_[i] + " v" + std::to_string(i) + " = " + number() + ";\n";
    return text +
           "struct { unsigned a : 3; int b : 7; unsigned c : 17; int d : 31; _Bool e : 1; } bits = "
           "{5, -9, 70000, -123456, 1};\n";
  }

  std::string any(unsigned depth) {
    if (depth == 0)
      return pick({place(), place(), place(), "((" + pick(types_) + ")" + number() + ")"});
    const std::string rule =
        pick({"@ + @",
              "@ - @",
              "@ * @",
              "@ & @",
              "@ | @",
              "@ ^ @",
              "@ / (@ & -4 | 2)",
              "@ % (@ & -4 | 2)",
              "@ << (@ & 31)",
              "@ >> (@ & 31)",
              "(long)@ >> (@ & 63)",
              "(U)@ << (@ & 63)",
              "-@",
              "~@",
              "(#)@",
              "(#)@",
              "(#)@",
              "@ ? @ : @",
              "@ + (@ < @)",
              "@ - (@ <= @)",
              "@ ^ (@ > @)",
              "@ + (@ >= @)",
              "@ + (@ == @)",
              "@ + (@ != @)",
              "@ + (@ && !@)",
              "@ + (@ || @)",
              "__builtin_popcountl(@)",
              "__builtin_clz(@ | 1)",
              "__builtin_ctzl(@ | 1UL << 63)",
              "__builtin_ffs(@)",
              "__builtin_parity(@)",
              "__builtin_bswap16(@)",
              "__builtin_bswap32(@)",
              "__builtin_bswap64(@)",
              "__builtin_expect(@, 0)",
              "{ int r; int o = __builtin_mul_overflow((int)@, (int)@, &r); r + o; }",
              "{ long r; int o = __builtin_sub_overflow((long)@, (long)@, &r); r + o; }",
              "{ U r; int o = __builtin_add_overflow((U)@, (U)@, &r); r + o; }"});
    std::string text;
    for (const char c : rule) {
      if (c == '@') {
        text += any(depth - 1);
      } else {
        text += c == '#' ? pick(types_) : std::string(1, c);
      }
    }
    return "(" + text + ")";
  }

  std::string assignment() { return place() + pick({" = ", " += ", " ^= ", " -= "}) + any(2); }

 private:
  std::string pick(const Words& words) { return words[random_() % words.size()]; }
  std::string place() {
    return pick({"v0", "v1", "v2", "v3", "v4", "v5", "v6", "v7", "v8", "bits.a", "bits.b", "bits.c",
                 "bits.d", "bits.e"});
  }
  /// Often at the edge of some width.
  std::string number() {
    const std::uint64_t edge = (1UL << ((8U << (random_() % 4)) - 1)) - (random_() % 2);
    const std::array<std::uint64_t, 4> kinds{random_(), random_() % 5, 0 - (random_() % 5), edge};
    return std::to_string(kinds.at(random_() % kinds.size())) + "UL";
  }

  std::mt19937_64 random_;
  Words types_{"_Bool", "signed char", "unsigned char", "short",        "unsigned short",
               "int",   "unsigned",    "long",          "unsigned long"};
};

void expect_values_of_the_host(const std::string& arch, std::uint64_t seed) {
  Expressions expressions(seed);
  const std::string variables = expressions.variables();
  Words cases;
  std::string printing;
  for (int i = 0; i < 400; ++i) {
    cases.push_back("(U)(" + (i % 3 == 0 ? expressions.assignment() : expressions.any(3)) + ")");
    printing += R"(printf("%lu\n", )" + cases.back() + ");\n";
  }

  Folder folder;
  folder.write("host.c", "#include <stdio.h>\n" + variables + "int main(void) {" + printing + "}");
  const Finished compiled =
      run_program({HOST_C_COMPILER, "-w", "-fwrapv", "host.c", "-o", "host"}, {folder.path()});
  ASSERT_EQ(compiled.exit, 0) << compiled.err;
  const Words values = words_of(run_program({folder.path() / "host"}).out, '\n');
  ASSERT_EQ(values.size(), cases.size());

  std::string asserting;
  for (std::size_t i = 0; i < cases.size(); ++i)
    asserting += "fp_assert(" + cases[i] + " == " + values[i] + "UL);\n";
  // Shared memory and a CPU's own variables take different paths.
  EXPECT_TRUE(computes(variables, asserting, "--cpus 1 --arch " + arch));
  EXPECT_TRUE(computes("", variables + asserting, "--cpus 1 --arch " + arch));
}

TEST(Expressions, HaveTheHostsValuesOnRiscv) { expect_values_of_the_host("riscv", 1); }
TEST(Expressions, HaveTheHostsValuesOnX86) { expect_values_of_the_host("x86", 2); }
TEST(Expressions, HaveTheHostsValuesOnArm64) { expect_values_of_the_host("arm64", 3); }

TEST(Expressions, WrapWhereTheHostWouldTrap) {
  EXPECT_TRUE(computes("long least = INT64_MIN, minus = -1;",
                       "IS(least / minus, least); IS(least % minus, 0); IS(-least, least);"));
}

}  // namespace
}  // namespace flushproof::test
