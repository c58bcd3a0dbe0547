// Page-table entries in each architecture's real format, with 4 KiB pages and 512 slots a table.
#pragma once

#include <cstdint>
#include <optional>

#include "flushproof/core/address_map.hpp"
#include "flushproof/core/architecture.hpp"
#include "flushproof/core/refusal.hpp"
#include "flushproof/domain/alu.hpp"

namespace flushproof {

/// A set of the bits below. The first five are FP_READ to FP_TABLE.
using Rights = std::uint32_t;

namespace right {
inline constexpr Rights read = 1;
inline constexpr Rights write = 2;
inline constexpr Rights exec = 4;
inline constexpr Rights global = 8;
inline constexpr Rights table = 16;
/// Only in decoded entries: user mode may not read or write through it.
inline constexpr Rights kernel_only = 32;
inline constexpr Rights access = read | write | exec;
}  // namespace right

inline constexpr std::uint64_t slots_per_table = 512;

/// log2 of the bytes that one slot at `level` translates. Level 0 is the leaf.
constexpr unsigned level_shift(unsigned level) { return 12 + (9 * level); }

constexpr Address slot_of(Address table, unsigned level, Address va) {
  return table + ((va >> level_shift(level)) % slots_per_table * word_size);
}

/// What a valid entry says. A link's rights are the most that entries below it can give.
struct Pte {
  Address target = 0;
  Rights rights = 0;
  std::uint32_t memory_type = 0;
};

namespace detail {
constexpr bool bit(std::uint64_t word, unsigned index) { return (word >> index & 1) != 0; }
constexpr std::uint64_t bit_if(bool set, unsigned index) { return set ? 1UL << index : 0; }
constexpr Rights rights_of(bool read, bool write, bool exec, bool global) {
  return (read ? right::read : 0) | (write ? right::write : 0) | (exec ? right::exec : 0) |
         (global ? right::global : 0);
}
}  // namespace detail

/// A user mapping. R11: the accessed and dirty bits are always set.
constexpr std::uint64_t encode_pte(Arch arch, Address target, Rights rights) {
  using detail::bit_if;
  if (target == 0) return 0;
  const Address page = page_of(target);
  const bool link = (rights & right::table) != 0;
  const bool write = (rights & right::write) != 0;
  const bool exec = (rights & right::exec) != 0;
  const bool global = (rights & right::global) != 0;
  // On x86 and arm64 a valid page is readable, unless it is closed to user mode altogether.
  const bool user = (rights & right::access) != 0;
  switch (arch) {
    case Arch::riscv: {
      const std::uint64_t valid = (page >> 2) | 1 | bit_if(global, 5);
      if (link) return valid;
      const bool read = write || (rights & right::read) != 0;  // W without R is reserved
      return valid | bit_if(read, 1) | bit_if(write, 2) | bit_if(exec, 3) | 0xd0;  // U, A, D
    }
    case Arch::x86:
      if (link) return page | 0x67;  // P, R/W, U/S, A, D
      return page | 0x61 | bit_if(write, 1) | bit_if(user, 2) | bit_if(global, 8) |
             bit_if(!exec, 63);
    case Arch::arm64:
      if (link) return page | 3;
      // Valid page, inner shareable, AF; then AP[1] (EL0), AP[2], nG and UXN.
      return page | 0x703 | bit_if(user, 6) | bit_if(!write, 7) | bit_if(!global, 11) |
             bit_if(!exec, 54);
  }
  return 0;
}

/// What an entry of any level points at, or 0 if it is invalid.
constexpr Address pte_target(Arch arch, std::uint64_t pte) {
  if (!detail::bit(pte, 0)) return 0;
  switch (arch) {
    case Arch::riscv: return (pte >> 10 & low_bits(44)) << 12;
    case Arch::x86: return page_of(pte & low_bits(52));
    case Arch::arm64: return page_of(pte & low_bits(48));
  }
  return 0;
}

/// Nothing if a walk would fault here.
inline std::optional<Pte> decode_pte(Arch arch, std::uint64_t pte, unsigned level) {
  using detail::rights_of;
  const auto bit = [pte](unsigned index) { return detail::bit(pte, index); };
  if (!bit(0)) return std::nullopt;
  const bool link = level > 0;
  Pte decoded{.target = pte_target(arch, pte)};
  bool large = false;
  bool user = true;
  switch (arch) {
    case Arch::riscv: {
      const Rights access = rights_of(bit(1), bit(2), bit(3), false);
      if (!link && access == 0) return std::nullopt;
      large = access != 0;
      user = link || bit(4);
      decoded.rights = (link ? right::access : access) | (bit(5) ? right::global : 0);
      break;
    }
    case Arch::x86:
      large = bit(7);
      user = bit(2);
      decoded.rights = rights_of(true, bit(1), !bit(63), !link && bit(8));
      break;
    case Arch::arm64:
      if (!link && !bit(1)) return std::nullopt;
      large = !bit(1);
      user = link ? !bit(61) : bit(6);
      // With DBM (51) the walker itself may clear the read-only bit.
      decoded.rights = link ? rights_of(true, !bit(62), !bit(60), false)
                            : rights_of(true, !bit(7) || bit(51), !bit(54), !bit(11));
      if (!link) decoded.memory_type = pte >> 2 & 7;
      break;
  }
  if (link && large) {
    throw Refusal("a leaf entry above level 0 is a large page, which is not modelled (R11)");
  }
  if (!user) decoded.rights |= right::kernel_only;
  return decoded;
}

}  // namespace flushproof
