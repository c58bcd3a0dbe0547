#include "run/races/twin.hpp"

#include <flushproof/core/refusal.hpp>

namespace flushproof::props {
namespace {

/// All that a search asks of a thread, but for its place in the code.
bool act_alike(const Thread& a, const Thread& b) {
  const auto effect = [](const Statement& it) {
    return std::tie(it.kind, it.stage, it.attached, it.bounded, it.op, it.options, it.cover,
                    it.fault, it.issue);
  };
  return effect(a.statement()) == effect(b.statement()) && a.tasks() == b.tasks();
}

/// Only a ghost's load is attached.
bool may_wait_for(const Thread& own, const Thread& twin) {
  const Statement& next = own.statement();
  const auto* load = next.as<op::Load>();
  const bool only_asks = next.as<op::ReadIrqs>() != nullptr ||
                         next.as<op::ReadPreemption>() != nullptr ||
                         (load != nullptr && next.attached && !in_stack(load->at.address));
  return only_asks && (next.attached || !twin.statement().attached) && own.tasks() == twin.tasks();
}

}  // namespace

void TwinThreads::follow(const System& system, Budget& budget, const Interner<Packed>& threads,
                         std::initializer_list<Step> steps, const Edit& edit) {
  Twin& twin = *system.twin;
  if (twin.has_parted_ || is_lost_ || keeps_step(system, budget, threads, steps, edit)) return;
  // A wrong guess at what is shared ends this search, and may have made up the run.
  is_lost_ = true;
  twin.has_parted_ = !system.has_wrong_guess();
}

bool TwinThreads::keeps_step(const System& system, Budget& budget, const Interner<Packed>& threads,
                             std::span<const Step> steps, const Edit& edit) {
  pairings_.resize(threads.size());
  bool may_differ = std::exchange(system.twin->has_met_change_, false);
  for (const Step& step : steps) may_differ = !pair(step.from, {}) || may_differ;
  if (!may_differ)
    return std::ranges::all_of(steps, [&](const Step& step) { return pair(step.to, {}); });

  System other = system;
  other.program = system.twin->program_;
  other.profile = &system.twin->profile_;
  other.twin = nullptr;
  std::vector<Thread> twins;
  for (const Step& step : steps) {
    const Packed& known = pairings_[step.from].value().twin;
    twins.emplace_back(other, budget, known.empty() ? threads[step.from] : known);
  }
  const Step& first = steps.front();
  const bool stays = first.is_resumed && pairings_[first.from].value().waits;
  try {
    stays ? twins.front().restate() : edit(twins.front(), twins.back());
  } catch (const Refusal&) {
    return false;
  }
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const auto& [from, to, own, is_resumed] = steps[i];
    const bool waits = !act_alike(*own, twins[i]);
    // As the numbers must rise, it can't wait for ever.
    if (waits && (!may_wait_for(*own, twins[i]) || (stays && to <= from))) return false;
    const Packed now = twins[i].identity();
    if (!pair(to, {now == threads[to] ? Packed{} : now, waits})) return false;
  }
  return true;
}

bool TwinThreads::pair(Id thread, const Pairing& pairing) {
  std::optional<Pairing>& known = pairings_[thread];
  if (!known) known = pairing;
  return known == pairing;
}

}  // namespace flushproof::props
