// Plain values: the ALU and the formats of page-table entries.
#include <limits>

#include "random.hpp"

namespace flushproof::test {
namespace {

/// What C++ computes, or nothing where it is undefined.
template <class Unsigned>
std::optional<std::uint64_t> native(Alu operation, Unsigned a, Unsigned b) {
  using Signed = std::make_signed_t<Unsigned>;
  const auto x = static_cast<Signed>(a);
  const auto y = static_cast<Signed>(b);
  const std::uint64_t wide = a;  // a narrow one would be promoted to int, which can overflow
  const bool divides = b != 0 && (x != std::numeric_limits<Signed>::min() || y != -1);
  const bool shifts = b < std::numeric_limits<Unsigned>::digits;
  const auto cut = [](auto value) -> std::optional<std::uint64_t> {
    return static_cast<Unsigned>(value);
  };
  switch (operation) {
    case Alu::second: return b;
    case Alu::add: return cut(wide + b);
    case Alu::sub: return cut(wide - b);
    case Alu::bit_and: return wide & b;
    case Alu::bit_or: return wide | b;
    case Alu::bit_xor: return wide ^ b;
    case Alu::nand: return cut(~(wide & b));
    case Alu::mul: return cut(wide * b);
    case Alu::udiv: return b != 0 ? cut(a / b) : std::nullopt;
    case Alu::urem: return b != 0 ? cut(a % b) : std::nullopt;
    case Alu::sdiv: return divides ? cut(x / y) : std::nullopt;
    case Alu::srem: return divides ? cut(x % y) : std::nullopt;
    case Alu::shl: return shifts ? cut(wide << b) : std::nullopt;
    case Alu::lshr: return shifts ? cut(wide >> b) : std::nullopt;
    case Alu::ashr: return shifts ? cut(x >> b) : std::nullopt;
    case Alu::umin: return std::min(a, b);
    case Alu::umax: return std::max(a, b);
    case Alu::smin: return cut(std::min(x, y));
    case Alu::smax: return cut(std::max(x, y));
    case Alu::eq: return a == b;
    case Alu::ne: return a != b;
    case Alu::ult: return a < b;
    case Alu::ule: return a <= b;
    case Alu::slt: return x < y;
    case Alu::sle: return x <= y;
  }
  return std::nullopt;
}

/// Each operation and pair of operands on which the model differs from C++ at this width.
template <class Unsigned>
Lines alu_errors(std::uint64_t first, std::uint64_t second) {
  constexpr unsigned bits = std::numeric_limits<Unsigned>::digits;
  const std::array<std::uint64_t, 7> operands{first, second, second % bits,    0,
                                              1,     ~0UL,   1UL << (bits - 1)};
  Lines errors;
  for (unsigned code = 0; code <= static_cast<unsigned>(Alu::sle); ++code) {
    for (const std::uint64_t left : operands) {
      for (const std::uint64_t right : operands) {
        const auto operation = static_cast<Alu>(code);
        const auto a = static_cast<Unsigned>(left);
        const auto b = static_cast<Unsigned>(right);
        const std::uint64_t result = compute<Concrete>(operation, a, b, bits);
        if (result != native(operation, a, b).value_or(result & low_bits(bits))) {
          errors.push_back(to_text(std::array<std::uint64_t, 4>{code, bits, a, b}));
        }
      }
    }
  }
  return errors;
}

RC_GTEST_PROP(Arithmetic, AgreesWithCxxAtEveryWidth, ()) {
  const std::uint64_t a = *numbers();
  const std::uint64_t b = *numbers();
  RC_ASSERT(alu_errors<std::uint8_t>(a, b) == Lines{});
  RC_ASSERT(alu_errors<std::uint16_t>(a, b) == Lines{});
  RC_ASSERT(alu_errors<std::uint32_t>(a, b) == Lines{});
  RC_ASSERT(alu_errors<std::uint64_t>(a, b) == Lines{});
}

TEST(Arithmetic, WrapsWhereCLeavesTheResultUndefined) {
  EXPECT_EQ(compute<Concrete>(Alu::sdiv, 0x8000'0000, 0xffff'ffff, 32), 0x8000'0000U);
  EXPECT_EQ(compute<Concrete>(Alu::srem, 0x8000'0000, 0xffff'ffff, 32), 0U);
  EXPECT_EQ(compute<Concrete>(Alu::shl, 1, 33, 32), 2U);
  EXPECT_EQ(sign_extend(0x80UL, 8), ~0x7fUL);
  EXPECT_EQ(sign_extend(0x7fUL, 8), 0x7fUL);
}

TEST(PteFormats, AreTheArchitecturesOwn) {
  constexpr Address page = 0x8123'4000;
  EXPECT_EQ(encode_pte(Arch::riscv, page, read_write), 0x2048'd0d7U);
  EXPECT_EQ(encode_pte(Arch::riscv, page, read_exec | right::global), 0x2048'd0fbU);
  EXPECT_EQ(encode_pte(Arch::riscv, page, right::table), 0x2048'd001U);
  EXPECT_EQ(encode_pte(Arch::x86, page, read_write), 0x8000'0000'8123'4067U);
  EXPECT_EQ(encode_pte(Arch::x86, page, read_exec | right::global), 0x8123'4165U);
  EXPECT_EQ(encode_pte(Arch::x86, page, right::table), 0x8123'4067U);
  EXPECT_EQ(encode_pte(Arch::arm64, page, read_write), 0x0040'0000'8123'4f43U);
  EXPECT_EQ(encode_pte(Arch::arm64, page, read_exec | right::global), 0x8123'47c3U);
  EXPECT_EQ(encode_pte(Arch::arm64, page, right::table), 0x8123'4003U);
}

Rights decoded_rights(Arch arch, std::uint64_t pte, unsigned level = 0) {
  return decode_pte(arch, pte, level).value_or(Pte{}).rights;
}

class Ptes : public OnEachArch {};
INSTANTIATE_TEST_SUITE_P(On, Ptes, OnEachArch::all(), OnEachArch::label);

TEST_P(Ptes, DecodeToWhatWasEncoded) {
  constexpr Address page = 0xffff'ffff'f000;
  for (Rights rights = right::read; rights < right::table; rights += 2) {
    const std::uint64_t pte = encode_pte(GetParam(), page, rights);
    EXPECT_EQ(pte_target(GetParam(), pte), page);
    EXPECT_EQ(decoded_rights(GetParam(), pte), rights);
  }
  EXPECT_EQ(decoded_rights(GetParam(), encode_pte(GetParam(), page, right::table), 1),
            right::access);
}

TEST_P(Ptes, AreInvalidWithoutTheLowestBit) {
  EXPECT_EQ(encode_pte(GetParam(), 0, read_write), 0U);
  EXPECT_EQ(pte_target(GetParam(), ~1UL), 0U);
  EXPECT_FALSE(decode_pte(GetParam(), ~1UL, 0).has_value());
  EXPECT_FALSE(decode_pte(GetParam(), ~1UL, 1).has_value());
}

TEST(PteFormats, WithoutTheUserBitAreKernelOnly) {
  for (const auto& [arch, bit] : {std::pair{Arch::riscv, 4}, {Arch::x86, 2}, {Arch::arm64, 6}}) {
    EXPECT_EQ(decoded_rights(arch, encode_pte(arch, pool_base, read_exec) & ~(1UL << bit)),
              read_exec | right::kernel_only);
  }
}

TEST(PteFormats, ACleanArm64PageWithDbmIsWritable) {
  const std::uint64_t clean = encode_pte(Arch::arm64, pool_base, right::read) | (1UL << 51);
  EXPECT_EQ(decoded_rights(Arch::arm64, clean), read_write | right::clean);
}

}  // namespace
}  // namespace flushproof::test
