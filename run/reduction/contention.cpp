#include "run/reduction/contention.hpp"

#include <algorithm>

namespace flushproof::props {
namespace {

bool any_overlaps(const std::vector<Extent>& all, const Extent& at) {
  return std::ranges::any_of(all, [&](const Extent& each) { return each.overlaps(at); });
}

}  // namespace

Contention::Place& Contention::place(Id position) {
  if (position >= places_.size()) places_.resize(position + 1);
  return places_[position];
}

std::optional<Extent> Contention::written_by(const State& state, Cpu cpu,
                                             const Statement& statement) {
  if (statement.kind != Statement::Kind::operation) return std::nullopt;
  if (const auto* free = statement.as<op::Free>()) return extent_of(*free);
  if (statement.as<op::Map>() != nullptr) return Extent{0, every};
  if (statement.as<op::Translate>() != nullptr) return entries;
  const auto access = state.access(cpu, statement);
  return access && access->writes ? std::optional(access->at) : std::nullopt;
}

void Contention::note_write(const State& state, Cpu cpu, const Extent& at) {
  const std::span own(state.positions(cpu));
  note_write(own.first(own.size() - 1), at);
  note_write_for_others(state, cpu, at);
}

void Contention::note_write_for_others(const State& state, Cpu cpu, const Extent& at) {
  for (Cpu other = 0; other < state.cpus(); ++other) {
    if (other != cpu) note_write(state.glance_at_positions(other), at);
  }
}

void Contention::note_write(std::span<const Id> positions, const Extent& at) {
  for (const Id position : positions) {
    Place& here = place(position);
    if (std::ranges::count(here.written, at) > 0) continue;
    here.written.push_back(at);
    if (std::erase_if(here.claimed, [&](const Extent& it) { return it.overlaps(at); }) > 0)
      claims_.refute(position);
  }
}

bool Contention::is_calm(Id position, const Extent& at) {
  Place& here = place(position);
  if (any_overlaps(here.written, at)) return false;
  if (std::ranges::count(here.claimed, at) == 0) here.claimed.push_back(at);
  return true;
}

void Contention::withdraw_claims() {
  for (Place& each : places_) each.claimed.clear();
  claims_.withdraw();
}

}  // namespace flushproof::props
