// The states that an explicit search has found, in order, each with the one it was first reached
// from. They are stored whole, in as few bits as their ids need.
#pragma once

#include <span>

#include "run/state/tables.hpp"

namespace flushproof::props {

class Visited {
 public:
  /// Each state is `width` ids.
  Visited(std::size_t width, Budget& budget) : width_(width), table_(budget) {}

  [[nodiscard]] Id size() const { return table_.size(); }
  void read(Id state, std::span<Id> ids) const;
  [[nodiscard]] Id parent(Id state) const;

  /// Makes a later add() quicker.
  void expect(std::uint64_t hash) const { table_.prefetch(hash); }
  /// Gives its id, which is an old one if it is there already.
  Id add(std::span<const Id> ids, std::uint64_t hash, Id parent);

 private:
  static constexpr Id per_chunk = 1 << 12;

  /// States that are found together have much the same ids, so each is kept as a difference.
  struct Column {
    Id least = 0;
    Id mask = 0;
    std::uint32_t first_bit = 0;
  };
  struct Chunk {
    std::vector<Column> columns;
    std::size_t record_bits = 0;
    std::vector<unsigned char> bytes;
  };

  [[nodiscard]] Id field(Id state, std::size_t column) const;
  void pack_latest();

  std::size_t width_;
  IdTable table_;
  std::vector<Chunk> chunks_;
  /// The records that don't fill a chunk yet.
  std::vector<Id> latest_;
};

}  // namespace flushproof::props
