// Little-endian bytes in aligned words.
#pragma once

#include "flushproof/core/state.hpp"
#include "flushproof/domain/alu.hpp"

namespace flushproof {

/// What memory holds where it was never initialised. It is no address, and seldom a value.
inline constexpr std::uint64_t poison = 0xd7d7'd7d7'd7d7'd7d7;

constexpr Address word_of(Address address) { return address & ~(word_size - 1); }
constexpr unsigned bits_in(const Extent& at) { return static_cast<unsigned>(at.size * 8); }

/// `at` is 1 to 8 bytes, and may straddle two words.
template <class W>
W read_cells(const Table<Address, W>& cells, const Extent& at) {
  const Address word = word_of(at.address);
  const std::uint64_t shift = (at.address - word) * 8;
  W value = cells.get(word);
  if (shift != 0) value = value >> W{shift};
  if (shift + bits_in(at) > 64) value = value | (cells.get(word + word_size) << W{64 - shift});
  return at.size == word_size ? value : value & W{low_bits(bits_in(at))};
}

template <class W>
void write_cells(Table<Address, W>& cells, const Extent& at, const W& value) {
  const Address word = word_of(at.address);
  const std::uint64_t shift = (at.address - word) * 8;
  if (shift == 0 && at.size == word_size) return cells.set(word, value);
  const auto blend = [&](Address into, const W& bits, std::uint64_t mask) {
    cells.set(into, (cells.get(into) & W{~mask}) | (bits & W{mask}));
  };
  const std::uint64_t mask = low_bits(bits_in(at));
  blend(word, value << W{shift}, mask << shift);
  if (shift + bits_in(at) > 64) {
    blend(word + word_size, value >> W{64 - shift}, mask >> (64 - shift));
  }
}

/// A cell holds the difference from this, so that memory which was never written takes no room.
constexpr std::uint64_t blank(const Extent& at) {
  return begins_uninitialised(at.address) ? poison & low_bits(bits_in(at)) : 0;
}

template <class W>
W read_memory(const Table<Address, W>& cells, const Extent& at) {
  return blank(at) == 0 ? read_cells(cells, at) : read_cells(cells, at) ^ W { blank(at) };
}

template <class W>
void write_memory(Table<Address, W>& cells, const Extent& at, const W& value) {
  write_cells(cells, at, blank(at) == 0 ? value : value ^ W{blank(at)});
}

/// `value`, which is that of `at`, after `bytes` have been stored to `over`.
constexpr std::uint64_t overlay(const Extent& at, std::uint64_t value, const Extent& over,
                                std::uint64_t bytes) {
  if (!at.overlaps(over)) return value;
  const auto aligned = [&](std::uint64_t bits) {
    return over.address >= at.address ? bits << ((over.address - at.address) * 8)
                                      : bits >> ((at.address - over.address) * 8);
  };
  const std::uint64_t mask = aligned(low_bits(bits_in(over))) & low_bits(bits_in(at));
  return (value & ~mask) | (aligned(bytes) & mask);
}

template <class W>
void clear_cells(Table<Address, W>& cells, const Extent& at) {
  cells.erase_if([&](Address word) { return at.contains(word, 1); });
}

}  // namespace flushproof
