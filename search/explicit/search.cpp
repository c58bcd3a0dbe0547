#include "search/explicit/search.hpp"

#include "run/reduction/lessons.hpp"

namespace flushproof::props {

ExplicitSearch::ExplicitSearch(Explorer& explorer, Stats& stats, Schedule lead_in)
    : explorer_(&explorer), stats_(&stats), lead_in_(std::move(lead_in)) {
  begin(first_phase());
}

ExplicitSearch::ExplicitSearch(Explorer& explorer, Stats& stats, std::set<Symptom>* known)
    : explorer_(&explorer), stats_(&stats), goes_on_(true), known_(known) {
  begin(first_phase());
}

/// An earlier search may have rehearsed, or begun to.
ExplicitSearch::Phase ExplicitSearch::first_phase() const {
  if (explorer_->has_rehearsed()) return Phase::rehearsed;
  return explorer_->studies_whole_states() ? Phase::rehearsing : Phase::unrehearsed;
}

bool ExplicitSearch::advance() {
  if (is_due_to_rehearse()) {
    explorer_->study_whole_states(true);
    begin(Phase::rehearsing);
  }
  const std::uint64_t before = search_->effort();
  const bool goes_on = search_->advance();
  effort_ += search_->effort() - before;
  *stats_ = search_->stats();
  // A small search may as well begin again, and then its runs are the shortest.
  const bool is_small = before == 0 && !goes_on && explorer_->system().rehearses_after > 0;
  if (explorer_->claims_are_void() || (is_small && explorer_->claim_broken())) {
    begin(phase_);
    return true;
  }
  search_->note_refuted();
  const bool is_over = !goes_on && !search_->needs_mending();
  if (is_over && search_->violation() == Violation::none) search_->look_for_livelock();
  if (goes_on_) note_findings();
  if (search_->violation() != Violation::none) {
    conclude();
    return false;
  }
  // Going on for a while refutes more, so that one mending does for all.
  if (search_->needs_mending() && (!goes_on || search_->expanded() >= mend_at_)) {
    search_->mend();
    mend_at_ = std::uint64_t{search_->expanded()} * 3 / 2;
  }

  // By then little is left to learn, and the runs in order may be endless.
  constexpr Id longest_rehearsal = 100'000;
  if (phase_ != Phase::rehearsing) return !is_over;
  if (is_over || search_->expanded() >= longest_rehearsal) {
    explorer_->note_rehearsal();
    begin(Phase::rehearsed);
  }
  return true;
}

bool ExplicitSearch::ends_within(std::uint64_t effort) {
  while (effort_ < effort) {
    if (!advance()) return true;
  }
  return false;
}

void ExplicitSearch::learn_from(const Explorer& other) {
  explorer_->learn_from(other);
  begin(Phase::unrehearsed);
}

bool ExplicitSearch::is_due_to_rehearse() const {
  const System& system = explorer_->system();
  const bool is_large =
      effort_ >= system.rehearses_after || (system.lessons != nullptr && system.lessons->is_large);
  return may_rehearse_ && phase_ == Phase::unrehearsed && is_large &&
         system.platform.memory == MemoryModel::weak && explorer_->reduces();
}

void ExplicitSearch::begin(Phase phase) {
  phase_ = phase;
  explorer_->reordering().keep_in_order(phase == Phase::rehearsing);
  explorer_->withdraw_claims();
  State root = explorer_->start();
  for (const Action& action : lead_in_) take_step(root, action);
  search_ = std::make_unique<BreadthFirst>(*explorer_, BreadthFirst::Rules{goes_on_});
  witnesses_.clear();
  search_->add_root(root);
  mend_at_ = 0;
}

void ExplicitSearch::conclude() {
  Schedule path = lead_in_;
  std::ranges::copy(search_->route_to_violation().steps, std::back_inserter(path));
  explorer_->conclude(path, search_->violation());
}

Witness ExplicitSearch::witness_of(Id state) {
  std::vector<Id> chain;
  for (; !witnesses_.contains(state) && search_->parent(state) != state;
       state = search_->parent(state)) {
    chain.push_back(state);
  }
  Witness witness = witnesses_[state];
  for (const Id next : chain | std::views::reverse) {
    State world = search_->state(search_->parent(next));
    for (const Action& action : search_->steps_to(next)) witness.take(world, action);
    witnesses_.emplace(next, witness);
  }
  return witness;
}

void ExplicitSearch::note_findings() {
  for (const BreadthFirst::Hit& hit : search_->take_hits()) {
    if (known_ == nullptr) return;
    Witness witness = witness_of(hit.from);
    State world = search_->state(hit.from);
    for (const Action& action : hit.steps) witness.take(world, action);
    const Symptom symptom = witness.symptom(world, hit.kind);
    if (known_->contains(symptom)) continue;
    explorer_->add_finding(search_->route_to(hit).steps, hit.kind);
    known_->insert(symptom);
  }
}

bool sample_starts(Explorer& explorer, Stats& stats) {
  constexpr std::size_t samples = 4;
  constexpr std::uint64_t short_search = 8'000;
  BreadthFirst setup(explorer, {.is_edge = is_past_setup});
  setup.add_root(explorer.start());
  if (setup.advance() || explorer.claim_broken() || setup.edge().size() < 2 * samples) return false;
  std::array<Schedule, samples> lead_ins;
  for (std::size_t i = 0; i < samples; ++i)
    lead_ins.at(i) = setup.route_to(setup.edge()[i * setup.edge().size() / samples]).steps;
  return std::ranges::any_of(lead_ins, [&](const Schedule& lead_in) {
    ExplicitSearch search(explorer, stats, lead_in);
    search.allow_rehearsal(false);
    return search.ends_within(short_search) && explorer.has_concluded();
  });
}

}  // namespace flushproof::props
