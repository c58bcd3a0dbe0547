#include "run/state/memories.hpp"

#include <flushproof/memory/cells.hpp>

namespace flushproof::props {

/// A chunk ends by the address alone, so a new word changes only its own.
Id Memories::intern(const Memory<Concrete>& memory) {
  constexpr std::size_t words_per_chunk = 64;
  const Rows& rows = memory.cells.rows();
  if (rows.size() <= 4 * words_per_chunk) return stored_.intern({memory, {}});
  Stored stored{{{}, memory.locals}, {}};
  for (auto first = rows.begin(); first != rows.end();) {
    const auto end = std::find_if(first + 1, rows.end(), [](const auto& row) {
      return hash_mix(1, row.first) % words_per_chunk == 0;
    });
    stored.chunks.push_back(chunks_.intern({first, end}));
    first = end;
  }
  return stored_.intern(stored);
}

Id Memories::intern(const Memory<Concrete>& memory, Id earlier) {
  const Stored& stored = stored_[earlier];
  return stored.chunks.empty() && stored.memory == memory ? earlier : intern(memory);
}

void Memories::read(Id id, Memory<Concrete>& memory) const {
  memory = stored_[id].memory;
  for (const Id chunk : stored_[id].chunks) {
    for (const auto& [word, value] : chunks_[chunk]) memory.cells.set(word, value);
  }
}

std::uint64_t Memories::peek(Id id, const Extent& at) const {
  const auto& [memory, chunks] = stored_[id];
  if (chunks.empty()) return read_cells(memory.cells, at);
  Cells<Concrete> near;
  for (const Address word : {word_of(at.address), word_of(at.address + at.size - 1)}) {
    const auto chunk =
        std::ranges::lower_bound(chunks, word, {}, [&](Id it) { return chunks_[it].back().first; });
    if (chunk == chunks.end()) break;
    const auto row = std::ranges::lower_bound(chunks_[*chunk], word, {}, &Rows::value_type::first);
    near.set(row->first, row->second);
  }
  return read_cells(near, at);
}

}  // namespace flushproof::props
