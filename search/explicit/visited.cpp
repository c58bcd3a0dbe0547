#include "search/explicit/visited.hpp"

#include <bit>
#include <climits>
#include <cstring>

namespace flushproof::props {
namespace {

static_assert(std::endian::native == std::endian::little, "fields overlap within words");

std::uint64_t word_at(const std::vector<unsigned char>& bytes, std::size_t bit) {
  std::uint64_t word = 0;
  std::memcpy(&word, &bytes[bit / CHAR_BIT], sizeof word);
  return word;
}

}  // namespace

inline Id Visited::field(Id state, std::size_t column) const {
  const std::size_t record = state % per_chunk;
  if (state / per_chunk == chunks_.size()) return latest_[(record * (width_ + 1)) + column];
  const Chunk& chunk = chunks_[state / per_chunk];
  const auto& [least, mask, first_bit] = chunk.columns[column];
  const std::size_t bit = (record * chunk.record_bits) + first_bit;
  return least + (static_cast<Id>(word_at(chunk.bytes, bit) >> bit % CHAR_BIT) & mask);
}

Id Visited::parent(Id state) const { return field(state, width_); }

void Visited::read(Id state, std::span<Id> ids) const {
  for (std::size_t column = 0; column < width_; ++column) ids[column] = field(state, column);
}

Id Visited::add(std::span<const Id> ids, std::uint64_t hash, Id parent) {
  const auto is_it = [&](Id old) {
    for (std::size_t column = 0; column < width_; ++column) {
      if (field(old, column) != ids[column]) return false;
    }
    return true;
  };
  const auto [id, is_new] = table_.find_or_add(hash, is_it);
  if (!is_new) return id;
  latest_.insert(latest_.end(), ids.begin(), ids.end());
  latest_.push_back(parent);
  if (size() % per_chunk == 0) pack_latest();
  return id;
}

void Visited::pack_latest() {
  const std::size_t columns = width_ + 1;
  Chunk chunk;
  for (std::size_t column = 0; column < columns; ++column) {
    Id least = ~0U;
    Id most = 0;
    for (std::size_t i = column; i < latest_.size(); i += columns) {
      least = std::min(least, latest_[i]);
      most = std::max(most, latest_[i]);
    }
    const auto bits = static_cast<unsigned>(std::bit_width(most - least));
    chunk.columns.push_back(
        {least, static_cast<Id>((1UL << bits) - 1), static_cast<std::uint32_t>(chunk.record_bits)});
    chunk.record_bits += bits;
  }
  chunk.bytes.resize((per_chunk * chunk.record_bits / CHAR_BIT) + sizeof(std::uint64_t));
  auto id = latest_.begin();
  for (std::size_t record = 0; record < per_chunk; ++record) {
    for (const Column& column : chunk.columns) {
      const std::size_t bit = (record * chunk.record_bits) + column.first_bit;
      const std::uint64_t word = word_at(chunk.bytes, bit) | std::uint64_t{*id++ - column.least}
                                                                 << bit % CHAR_BIT;
      std::memcpy(&chunk.bytes[bit / CHAR_BIT], &word, sizeof word);
    }
  }
  chunks_.push_back(std::move(chunk));
  latest_.clear();
}

}  // namespace flushproof::props
