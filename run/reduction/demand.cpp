#include "run/reduction/demand.hpp"

#include <flushproof/memory/ordering.hpp>

namespace flushproof::props {
namespace {

std::array<Address, 2> words_of(const Extent& at) {
  return {word_of(at.address), word_of(at.address + at.size - 1)};
}

}  // namespace

Demand::Node& Demand::node(Id position) {
  if (position >= nodes_.size()) nodes_.resize(position + 1);
  return nodes_[position];
}

void Demand::note_statement(Id position, const Statement& statement) {
  if (statement.kind != Statement::Kind::operation || statement.issue.at_once) return;
  if (const auto load = as_load(statement.op)) {
    for (const Address word : words_of(load->at)) want(position, word);
  }
}

void Demand::note_step(Id from, Id to) {
  std::vector<Id>& predecessors = node(to).predecessors;
  if (std::ranges::find(predecessors, from) != predecessors.end()) return;
  predecessors.push_back(from);
  for (const auto& row : Set<Concrete, Address>{node(to).wanted}) want(from, row.first);
}

void Demand::want(Id position, Address word) {
  if (node(position).wanted.get(word)) return;
  ++version_;
  for (std::vector<Id> pending{position}; !pending.empty();) {
    Node& at = node(pending.back());
    pending.pop_back();
    if (at.wanted.get(word)) continue;
    at.wanted.insert(word);
    claim_broken_ = claim_broken_ || at.dropped.get(word) || at.dropped.get(every);
    pending.insert(pending.end(), at.predecessors.begin(), at.predecessors.end());
  }
}

void Demand::prune(State& state) {
  for (Cpu cpu = 0; cpu < state.cpus(); ++cpu) {
    if (state.backlog(cpu).past.empty() && state.backlog(cpu).inexact.empty()) continue;
    const Id position = state.position(cpu);
    state.edit_backlog(cpu, {position, version_},
                       [&](Backlog<Concrete>& backlog) { prune(backlog, node(position)); });
  }
}

void Demand::prune(Backlog<Concrete>& backlog, Node& at) {
  std::erase_if(backlog.past, [&](const Past& point) {
    const auto [first, last] = words_of(point.at);
    if (point.kind == Past::Kind::seen || at.wanted.get(first) || at.wanted.get(last)) return false;
    at.dropped.insert(first);
    at.dropped.insert(last);
    return true;
  });
  tidy(backlog.past);
  if (at.wanted.empty() && !backlog.inexact.empty()) {
    backlog.inexact = {};
    at.dropped.insert(every);
  }
}

void Demand::learn_from(const Demand& other) {
  nodes_ = other.nodes_;
  ++version_;
  claim_broken_ = other.claim_broken_;
}

void Demand::withdraw_claims() {
  for (Node& each : nodes_) each.dropped = {};
  ++version_;
  claim_broken_ = false;
}

}  // namespace flushproof::props
