#include "run/reduction/exposure.hpp"

#include "run/moves.hpp"

namespace flushproof::props {
namespace {

/// Whether it matters to a read when another CPU's write of `at` has come.
bool may_come_before_write(const std::vector<Past>& past, const Extent& at, const Issue& issue) {
  const std::size_t written = place_after(past, [&](const Past& point) {
    const bool is_others =
        !point.is_mark() || (point.kind == Past::Kind::floor && point.value == 0);
    return is_others && point.at.overlaps(at);
  });
  return written > 0 && written > place_of_reads(past, issue.sources);
}

}  // namespace

void Exposure::note(const State& state, Cpu cpu, const Statement& statement) {
  const auto access =
      statement.kind == Statement::Kind::operation ? state.access(cpu, statement) : std::nullopt;
  if (!access) return;
  const Extent& at = access->at;
  bool meets = statement.as<op::Store<>>() == nullptr &&
               may_come_before_write(state.backlog(cpu).past, at, statement.issue);
  for (Cpu other = 0; other < state.cpus(); ++other) {
    for (const Buffered& item : window_of(state, other))
      meets = meets || (other != cpu && item.at.overlaps(at));
  }
  for (Address word = word_of(at.address); meets && word < at.address + at.size;
       word += word_size) {
    Known& known = words_.try_emplace(word, Known::exposed).first->second;
    claim_broken_ = std::exchange(known, Known::exposed) == Known::hidden || claim_broken_;
  }
}

bool Exposure::is_hidden(const Buffered& item) {
  const Address word = word_of(item.at.address);
  const bool is_plain = item.kind == Buffered::Kind::store && !item.releases && !item.acquires &&
                        !item.is_paired && !item.is_named && !item.is_ghost;
  // Walkers read pages, and both pages and locals may be gone before a store to them drains.
  return is_plain && !in_pool(word) && !in_stack(word) &&
         word == word_of(item.at.address + item.at.size - 1) &&
         words_.try_emplace(word, Known::hidden).first->second == Known::hidden;
}

void Exposure::withdraw_claims() {
  std::erase_if(words_, [](const auto& row) { return row.second == Known::hidden; });
  claim_broken_ = false;
}

}  // namespace flushproof::props
