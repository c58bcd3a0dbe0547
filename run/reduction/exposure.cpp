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

std::optional<Extent> Exposure::note(const State& state, Cpu cpu, const Statement& statement) {
  const auto access =
      statement.kind == Statement::Kind::operation ? state.access(cpu, statement) : std::nullopt;
  if (!access) return std::nullopt;
  if (statement.as<op::Store<>>() == nullptr &&
      may_come_before_write(state.backlog(cpu).past, access->at, statement.issue)) {
    expose(access->at);
  }
  note_for_others(state, cpu, access->at);
  return access->at;
}

void Exposure::note_for_others(const State& state, Cpu cpu, const Extent& at) {
  const auto meets = [&](const Buffered& item) { return item.at.overlaps(at); };
  for (Cpu other = 0; other < state.cpus(); ++other) {
    if (other != cpu && std::ranges::any_of(state.glance_at_window(other), meets)) expose(at);
  }
}

void Exposure::expose(const Extent& at) {
  for (Address word = word_of(at.address); word < at.address + at.size; word += word_size) {
    if (std::exchange(words_[word], Known::exposed) == Known::hidden) claims_.refute(word);
  }
}

bool Exposure::is_hidden(const Buffered& item) {
  const Address word = word_of(item.at.address);
  const bool is_plain = item.kind == Buffered::Kind::store && !item.releases && !item.acquires &&
                        !item.is_paired && !item.is_named && !item.is_ghost;
  // Walkers read pages, and a page is freed with no access. The end of a local is one.
  if (!is_plain || in_pool(word) || word != word_of(item.at.address + item.at.size - 1))
    return false;
  Known& known = words_[word];
  if (known == Known::nothing) known = Known::hidden;
  if (known == Known::hidden) claims_.make(word);
  return known == Known::hidden;
}

void Exposure::withdraw_claims() {
  for (auto& [word, known] : words_) {
    if (known == Known::hidden) known = Known::nothing;
  }
  claims_.withdraw();
}

}  // namespace flushproof::props
