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

void Contention::note(const State& state, Cpu cpu, const Statement& statement) {
  if (statement.kind != Statement::Kind::operation) return;
  if (const auto* free = statement.as<op::Free>()) {
    note_write(state, cpu, extent_of(*free));
  } else if (statement.as<op::Map>() != nullptr || statement.as<op::Translate>() != nullptr) {
    note_write(state, cpu, {0, every});
  } else if (const auto access = state.access(cpu, statement); access && access->writes) {
    note_write(state, cpu, access->at);
  }
}

void Contention::note(const State& state, Cpu cpu, const Buffered& item) {
  if (item.is_write()) note_write(state, cpu, item.at);
}

void Contention::note_write(const State& state, Cpu cpu, const Extent& at) {
  for (Cpu other = 0; other < state.cpus(); ++other) {
    std::span positions(state.positions(other));
    if (other == cpu) positions = positions.first(positions.size() - 1);
    for (const Id position : positions) {
      Place& here = place(position);
      if (std::ranges::count(here.written, at) > 0) continue;
      here.written.push_back(at);
      claim_broken_ = claim_broken_ || any_overlaps(here.claimed, at);
    }
  }
}

bool Contention::is_calm(Id position, const Extent& at) {
  Place& here = place(position);
  here.is_asked = true;
  if (!here.is_trusted || any_overlaps(here.written, at)) return false;
  if (std::ranges::count(here.claimed, at) == 0) here.claimed.push_back(at);
  return true;
}

void Contention::trust() {
  for (Place& each : places_) each.is_trusted = each.is_asked;
  is_trusted_ = true;
}

void Contention::withdraw_claims() {
  for (Place& each : places_) each.claimed.clear();
  claim_broken_ = false;
}

}  // namespace flushproof::props
