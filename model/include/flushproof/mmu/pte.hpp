// Page-table entries in each architecture's real format, with 4 KiB pages and 512 slots a table.
#pragma once

#include <cstdint>
#include <optional>

#include "flushproof/core/address_map.hpp"
#include "flushproof/core/architecture.hpp"
#include "flushproof/core/refusal.hpp"
#include "flushproof/domain/alu.hpp"

namespace flushproof {

/// A set of the bits below. Those up to `contiguous` are what fp_pte() takes.
using Rights = std::uint32_t;

namespace right {
inline constexpr Rights read = 1;
inline constexpr Rights write = 2;
inline constexpr Rights exec = 4;
inline constexpr Rights global = 8;
inline constexpr Rights table = 16;
inline constexpr Rights large = 32;
/// User mode may not read or write through it.
inline constexpr Rights kernel_only = 64;
/// arm64's contiguous bit, or RISC-V's NAPOT.
inline constexpr Rights contiguous = 128;
/// R11: a write, or any access, needs a bit set first.
inline constexpr Rights clean = 256;
inline constexpr Rights unaccessed = 512;
inline constexpr Rights access = read | write | exec;
}  // namespace right

inline constexpr std::uint64_t slots_per_table = 512;
inline constexpr std::uint64_t group_size = 16;

/// log2 of the bytes that one slot at `level` translates. Level 0 is the leaf.
constexpr unsigned level_shift(unsigned level) { return 12 + (9 * level); }

constexpr Address slot_of(Address table, unsigned level, Address va) {
  return table + ((va >> level_shift(level)) % slots_per_table * word_size);
}

/// What a valid entry says. A link's rights are the most that entries below it can give.
struct Pte {
  Address target = 0;
  Rights rights = 0;
  /// All else that is cached: the type, shareability or protection key.
  std::uint32_t memory_type = 0;
  bool is_large = false;
};

namespace detail {
constexpr bool bit(std::uint64_t word, unsigned index) { return (word >> index & 1) != 0; }
constexpr std::uint64_t bit_if(bool set, unsigned index) { return set ? 1UL << index : 0; }
constexpr Rights rights_of(bool read, bool write, bool exec, bool global) {
  return (read ? right::read : 0) | (write ? right::write : 0) | (exec ? right::exec : 0) |
         (global ? right::global : 0);
}
}  // namespace detail

/// Its accessed and dirty bits are set.
constexpr std::uint64_t encode_pte(Arch arch, Address target, Rights rights) {
  using detail::bit_if;
  if (target == 0) return 0;
  const Address page = page_of(target);
  const auto has = [rights](Rights right) { return (rights & right) != 0; };
  const bool write = has(right::write);
  const bool exec = has(right::exec);
  const bool global = has(right::global);
  // On x86 and arm64 a valid page is readable, unless it is closed to user mode altogether.
  const bool user = (arch == Arch::riscv || has(right::access)) && !has(right::kernel_only);
  switch (arch) {
    case Arch::riscv: {
      // NAPOT has the size where the low bits of the page's number would be.
      const Address number = has(right::contiguous) ? (page & ~0xffffUL) | 0x8000 : page;
      const std::uint64_t valid = (number >> 2) | 1 | bit_if(global, 5);
      if (has(right::table)) return valid;
      const bool read = write || has(right::read);  // W without R is reserved
      return valid | bit_if(read, 1) | bit_if(write, 2) | bit_if(exec, 3) | bit_if(user, 4) | 0xc0 |
             bit_if(has(right::contiguous), 63);
    }
    case Arch::x86:
      if (has(right::contiguous)) throw Refusal("x86 has no contiguous entries");
      if (has(right::table)) return page | 0x67;  // P, R/W, U/S, A, D
      return page | 0x61 | bit_if(write, 1) | bit_if(user, 2) | bit_if(has(right::large), 7) |
             bit_if(global, 8) | bit_if(!exec, 63);
    case Arch::arm64:
      if (has(right::table)) return page | 3;
      // Valid, inner shareable, AF; then page or block, AP[1] (EL0), AP[2], nG, PXN and UXN.
      return page | 0x701 | bit_if(!has(right::large), 1) | bit_if(user, 6) | bit_if(!write, 7) |
             bit_if(!global, 11) | bit_if(has(right::contiguous), 52) | bit_if(!user && !exec, 53) |
             bit_if(!exec || !user, 54);
  }
  return 0;
}

/// What an entry of any level points at, or 0 if it is invalid.
constexpr Address pte_target(Arch arch, std::uint64_t pte) {
  if (!detail::bit(pte, 0)) return 0;
  switch (arch) {
    case Arch::riscv: return (pte >> 10 & low_bits(44) & ~(detail::bit(pte, 63) ? 15UL : 0)) << 12;
    case Arch::x86: return page_of(pte & low_bits(52));
    case Arch::arm64: return page_of(pte & low_bits(48));
  }
  return 0;
}

namespace detail {

constexpr Rights flags_of(bool user, bool contiguous, bool clean, bool accessed) {
  return (user ? 0 : right::kernel_only) | (contiguous ? right::contiguous : 0) |
         (clean ? right::clean : 0) | (accessed ? 0 : right::unaccessed);
}

constexpr std::optional<Pte> decode_riscv(std::uint64_t pte, unsigned level) {
  const auto has = [pte](unsigned index) { return bit(pte, index); };
  const Address target = pte_target(Arch::riscv, pte);
  const Rights rights = rights_of(has(1), has(2), has(3), has(5));
  if ((rights & right::access) == 0)
    return level > 0 ? std::optional(Pte{target, rights | right::access}) : std::nullopt;
  // A superpage that is not aligned faults, as does any other size of NAPOT.
  if (target % (1UL << level_shift(level)) != 0 ||
      (has(63) && (level > 0 || (pte >> 10 & 15) != 8)))
    return std::nullopt;
  return Pte{target, rights | flags_of(has(4), has(63), has(2) && !has(7), has(6)),
             static_cast<std::uint32_t>(pte >> 61 & 3), level > 0};
}

constexpr std::optional<Pte> decode_x86(std::uint64_t pte, unsigned level) {
  const auto has = [pte](unsigned index) { return bit(pte, index); };
  const Address target = pte_target(Arch::x86, pte);
  const bool is_leaf = level == 0 || has(7);
  const Rights rights = rights_of(true, has(1), !has(63), is_leaf && has(8));
  if (!is_leaf) return Pte{target, rights | flags_of(has(2), false, false, true)};
  // A large page has its PAT bit in bit 12. Its other low bits are reserved.
  const Address base = level == 0 ? target : target & ~page_size;
  if (level > 2 || base % (1UL << level_shift(level)) != 0) return std::nullopt;
  const std::uint64_t type = (pte >> 3 & 3) | bit_if(has(level == 0 ? 7 : 12), 2);
  return Pte{base, rights | flags_of(has(2), false, has(1) && !has(6), has(5)),
             static_cast<std::uint32_t>(type | (pte >> 59 & 15) << 3), level > 0};
}

constexpr std::optional<Pte> decode_arm64(std::uint64_t pte, unsigned level) {
  const auto has = [pte](unsigned index) { return bit(pte, index); };
  const Address target = pte_target(Arch::arm64, pte);
  if (level > 0 && has(1)) {
    return Pte{target,
               rights_of(true, !has(62), !has(60), false) | flags_of(!has(61), false, false, true)};
  }
  if (level > 2 || (level == 0 && !has(1))) return std::nullopt;
  // With DBM (51) the walker itself may clear the read-only bit.
  const Rights rights =
      rights_of(true, !has(7) || has(51), !has(54) || (!has(6) && !has(53)), !has(11));
  return Pte{target & ~low_bits(level_shift(level)),
             rights | flags_of(has(6), has(52), has(7) && has(51), has(10)),
             static_cast<std::uint32_t>((pte >> 2 & 7) | (pte >> 8 & 3) << 3), level > 0};
}

}  // namespace detail

/// Nothing if a walk would fault here.
constexpr std::optional<Pte> decode_pte(Arch arch, std::uint64_t pte, unsigned level) {
  if (!detail::bit(pte, 0)) return std::nullopt;
  if (arch == Arch::riscv) return detail::decode_riscv(pte, level);
  return arch == Arch::x86 ? detail::decode_x86(pte, level) : detail::decode_arm64(pte, level);
}

/// R11: what the walker makes of a leaf that is `right::unaccessed` or `right::clean`.
constexpr std::uint64_t with_flags_set(Arch arch, std::uint64_t pte, Rights lacking) {
  using detail::bit_if;
  const bool dirties = (lacking & right::clean) != 0;
  if (arch == Arch::arm64) return (pte | 1UL << 10) & ~bit_if(dirties, 7);
  const unsigned accessed = arch == Arch::x86 ? 5 : 6;
  return pte | 1UL << accessed | bit_if(dirties, accessed + 1);
}

}  // namespace flushproof
