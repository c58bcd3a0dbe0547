#include "run/reduction/demand.hpp"

namespace flushproof::props {
namespace {

constexpr std::array kinds_with_cells{counts::read, counts::write};

Kinds held_behind(const FenceSets& sets, Demand::Passed passed) {
  return passed == Demand::writes ? sets.after_writes : sets.after_reads;
}

bool is_read_barrier(const Demand::Edge& edge) {
  return (edge.orders.after_reads & counts::read) != 0;
}

Demand::Needs needs_before(const Demand::Edge& edge, Address word, Demand::Needs needs) {
  if (is_read_barrier(edge)) return 0;
  needs &= ~Demand::bytes_of(edge.at, word);
  return needs |
         (edge.takes_time ? (needs & Demand::loading) * (Demand::fresh / Demand::loading) : 0);
}

}  // namespace

Demand::Passers Demand::Passers::of(Kinds kinds, Address cell) {
  return Passers{counts::anything, {cell, cell}}.without(static_cast<Kinds>(~kinds));
}

Demand::Passers Demand::Passers::without(Kinds held) const {
  Passers rest{static_cast<Kinds>(kinds & ~held), cells};
  for (std::size_t i = 0; i < cells.size(); ++i) {
    if ((rest.kinds & kinds_with_cells.at(i)) == 0) rest.cells.at(i) = 0;
  }
  return rest;
}

Kinds Demand::Passers::kinds_passing(Address cell) const {
  Kinds passing = kinds;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    if (cells.at(i) == cell) passing &= static_cast<Kinds>(~kinds_with_cells.at(i));
  }
  return passing;
}

bool Demand::Passers::add(const Passers& more) {
  const Passers before = *this;
  kinds |= more.kinds;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    const Address other = more.cells.at(i);
    if (other != 0) cells.at(i) = cells.at(i) == 0 || cells.at(i) == other ? other : every;
  }
  return *this != before;
}

template <class Bits>
bool Demand::learn(Id position, Claimed<Bits>& claimed, Bits bits) {
  const Bits news = bits & ~claimed.known;
  if (news == 0) return false;
  claimed.known |= bits;
  if ((news & claimed.denied) != 0) claims_.refute(position);
  return true;
}

Demand::Node& Demand::node(Id position) {
  if (position >= nodes_.size()) nodes_.resize(position + 1);
  return nodes_[position];
}

void Demand::note_read(Cpu cpu, Id position, Address word, Needs needs) {
  if (needs == 0 || (needs & ~node(position).needs[word].known) == 0) return;
  ++version_;
  std::vector<Edge> placed;
  for (std::vector<std::pair<Id, Needs>> pending{{position, needs}}; !pending.empty();) {
    const auto [id, more] = pending.back();
    pending.pop_back();
    Node& at = node(id);
    if (more == 0 || !learn(id, at.needs[word], more)) continue;
    if ((more & loading) != 0 && (at.any_needs.known & loading) == 0)
      placed.insert(placed.end(), at.predecessors.begin(), at.predecessors.end());
    learn(id, at.any_needs, more);
    if ((more & (at.has_past ? ~floors : fresh)) != 0) note_keeper(cpu, word);
    for (const Edge& edge : at.predecessors)
      pending.emplace_back(edge.from, needs_before(edge, word, more));
  }
  for (const Edge& edge : placed) note_placing(cpu, edge);
}

/// Some load after that step may be early.
void Demand::note_placing(Cpu cpu, const Edge& edge) {
  if (!edge.is_placed || is_read_barrier(edge)) return;
  for (Address word = word_of(edge.at.address); word < edge.at.address + edge.at.size;
       word += word_size)
    note_read(cpu, edge.from, word, bytes_of(edge.at, word) & placing);
}

void Demand::note_beyond(Id position, Passed passed, const Passers& passers) {
  Node& at = node(position);
  const Passers before = at.beyond.at(passed);
  if (!at.beyond.at(passed).add(passers)) return;
  Kinds grown = at.beyond.at(passed).kinds & static_cast<Kinds>(~before.kinds);
  for (std::size_t i = 0; i < before.cells.size(); ++i) {
    if (before.cells.at(i) != at.beyond.at(passed).cells.at(i)) grown |= kinds_with_cells.at(i);
  }
  if ((grown & at.denied.at(passed)) != 0) claims_.refute(position);
}

void Demand::note_passers(Id position, Passed passed, const Passers& passers, bool is_own) {
  if (!is_own) note_beyond(position, passed, passers);
  if (!node(position).passers.at(passed).add(passers)) return;
  for (std::vector<Id> pending{position}; !pending.empty();) {
    const Node& at = nodes_[pending.back()];
    pending.pop_back();
    const Passers all = at.passers.at(passed);
    for (const Edge& edge : at.predecessors) {
      if (edge.orders_own)
        note_beyond(edge.from, passed, all.without(held_behind(*edge.orders_own, passed)));
      if (nodes_[edge.from].passers.at(passed).add(all.without(held_behind(edge.orders, passed))))
        pending.push_back(edge.from);
    }
  }
}

void Demand::note_step(Cpu cpu, const Edge& edge, Id to) {
  node(edge.from);
  if (std::ranges::count(node(to).predecessors, edge) > 0) return;
  nodes_[to].predecessors.push_back(edge);
  for (const auto& [word, needs] : WordMap{nodes_[to].needs})
    note_read(cpu, edge.from, word, needs_before(edge, word, needs.known));
  if ((nodes_[to].any_needs.known & loading) != 0) note_placing(cpu, edge);
  for (const Passed passed : {writes, reads}) {
    const Passers all = nodes_[to].passers.at(passed);
    if (edge.orders_own)
      note_beyond(edge.from, passed, all.without(held_behind(*edge.orders_own, passed)));
    note_passers(edge.from, passed, all.without(held_behind(edge.orders, passed)), true);
  }
}

void Demand::note_past(Cpu cpu, Id position) {
  Node& at = node(position);
  if (std::exchange(at.has_past, true)) return;
  for (const auto& [word, needs] : at.needs) {
    if ((needs.known & ~floors) != 0) note_keeper(cpu, word);
  }
}

void Demand::note_keeper(Cpu cpu, Address word) {
  Claimed<CpuSet>& keepers = keepers_[word];
  keepers.known |= cpu_or_every(cpu);
  if ((keepers.known & keepers.denied) != 0) claims_.refute_all();
}

bool Demand::needs(Id position, Address word, Needs any_of) {
  if (only_listens_) return false;
  Claimed<Needs>& needs = node(position).needs[word];
  if ((needs.known & any_of) != 0) return true;
  needs.denied |= any_of;
  return false;
}

bool Demand::needs_any_fresh(Id position) {
  if (only_listens_) return false;
  Claimed<Needs>& needs = node(position).any_needs;
  if ((needs.known & fresh) != 0) return true;
  needs.denied |= fresh;
  return false;
}

bool Demand::has_passer(Id position, Passed passed, Kinds kinds, Address cell) {
  if (only_listens_) return false;
  Node& at = node(position);
  if ((at.beyond.at(passed).kinds_passing(cell) & kinds) != 0) return true;
  at.denied.at(passed) |= kinds;
  return false;
}

CpuSet Demand::keepers(Address word) {
  if (only_listens_) return 0;
  Claimed<CpuSet>& keepers = keepers_[word];
  keepers.denied |= ~keepers.known;
  return keepers.known;
}

void Demand::withdraw_claims() {
  for (Node& each : nodes_) {
    for (auto& row : each.needs) row.second.denied = 0;
    each.any_needs.denied = 0;
    each.denied = {};
  }
  for (auto& row : keepers_) row.second.denied = 0;
  ++version_;
  claims_.withdraw();
}

}  // namespace flushproof::props
