// Keeps one copy of each memory. Large ones share their chunks, or filling an array would take room
// by the square of its size.
#pragma once

#include <flushproof/core/state.hpp>

#include "run/state/tables.hpp"

namespace flushproof::props {

class Memories {
 public:
  explicit Memories(const Budget& budget) : stored_(budget), chunks_(budget) {}

  Id intern(const Memory<Concrete>& memory);
  /// The same, and quicker if it is still `earlier`.
  Id intern(const Memory<Concrete>& memory, Id earlier);
  void read(Id id, Memory<Concrete>& memory) const;
  /// As read_cells().
  [[nodiscard]] std::uint64_t peek(Id id, const Extent& at) const;

 private:
  using Rows = std::vector<Cells<Concrete>::Row>;
  /// If it has chunks, they have all the cells.
  struct Stored {
    BOOST_HANA_DEFINE_STRUCT(Stored,
        (Memory<Concrete>, memory),
        (std::vector<Id>, chunks));
  };

  Interner<Stored> stored_;
  Interner<Rows> chunks_;
};

}  // namespace flushproof::props
