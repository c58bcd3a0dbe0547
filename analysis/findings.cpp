#include "analysis/findings.hpp"

#include <fmt/format.h>

#include "analysis/job.hpp"
#include "front/patch/outline.hpp"
#include "props/check.hpp"
#include "run/reduction/lessons.hpp"

namespace flushproof::analysis {
namespace {

/// The first pair that is reordered: the earlier access, and the later.
std::optional<std::pair<Location, Location>> first_reordering(const Counterexample& run) {
  const auto pairs = reorderings_in(run);
  if (pairs.empty()) return std::nullopt;
  const auto events = events_of(run);
  return std::pair{events[pairs[0].earlier]->statement.where,
                   events[pairs[0].later]->statement.where};
}

/// Runs that come to one state count as one, whatever was reordered on the way. So one search that
/// goes past violations finds every symptom, but not every cause of each. For those, what is known
/// to be reordered is kept in order, and the search begins again.
class Enumeration {
 public:
  /// `cap` is in states, for all of its searches together.
  Enumeration(const props::System& system, props::Budget& budget, const Options& options,
              std::optional<std::uint64_t> cap, Outcome& outcome,
              std::vector<Counterexample>* known)
      : system_(&system), budget_(&budget), options_(&options), cap_(cap), outcome_(&outcome) {
    if (cap) budget.cap(*cap);
    add(outcome.counterexample.value());
    for (const Counterexample& run : std::exchange(outcome.further, {})) add(run);
    if (known != nullptr)
      std::ranges::for_each(*known, [&](const Counterexample& run) { add(run); });
    known_ = known;
  }

  void run(Depth depth) {
    try {
      outcome_->has_all_findings = false;
      depth == Depth::runs ? cover_runs() : look_behind_reorderings();
      std::set<Symptom> symptoms;
      for (const Found& each : found_) symptoms.insert(each.run.symptom());
      if (depth != Depth::runs && rules_out_any())
        take(props::tour(*system_, *budget_, options_->reduce, &symptoms));
      outcome_->has_all_findings = true;
    } catch (const props::Stopped& stopped) {
      outcome_->findings_cut_by = stopped.what();
    } catch (const Undefined&) {
      throw;
    } catch (const Refusal& refusal) {
      const std::string why = refusal.what();
      outcome_->findings_cut_by =
          "code that is not modelled (" + why.substr(0, why.find('\n')) + ")";
    }
    std::ranges::stable_partition(found_, [](const Found& it) { return !it.pair; });
    outcome_->counterexample = std::move(found_.front().run);
    for (Found& each : found_ | std::views::drop(1))
      outcome_->further.push_back(std::move(each.run));
  }

 private:
  struct Found {
    Counterexample run;
    std::optional<std::pair<Location, Location>> pair{};
  };

  [[nodiscard]] bool rules_out_any() const {
    return std::ranges::any_of(found_, [](const Found& it) { return it.pair.has_value(); });
  }

  /// The machine that has none of the known reorderings, and the symptoms that need none.
  [[nodiscard]] std::pair<props::System, std::set<Symptom>> held_back() const {
    props::System held = *system_;
    std::set<Symptom> in_order;
    for (const auto& [run, pair] : found_) {
      if (!pair) {
        in_order.insert(run.symptom());
        continue;
      }
      held.never_late.insert(pair->first);
      held.never_early.insert(pair->second);
    }
    return {held, in_order};
  }

  /// Each finding that is ruled out makes the search smaller, which pays only while that is young.
  void cover_runs() {
    for (std::uint64_t young = 60'000;;) {
      auto [held, in_order] = held_back();
      const Outcome toured = props::tour(held, *budget_, options_->reduce, &in_order, young);
      if (!take(toured)) young = 0;
      if (!toured.is_part) return;
    }
  }

  void look_behind_reorderings() {
    for (;;) {
      auto [held, in_order] = held_back();
      // If nothing is to be passed over, diagrams will do.
      const bool is_final = !in_order.empty() && !rules_out_any();
      const bool has_news =
          take(in_order.empty() ? search(held, *budget_, *options_)
                                : props::tour(held, *budget_, options_->reduce, &in_order));
      if (!has_news || (is_final && !rules_out_any())) return;
    }
  }

  /// Whether it has a finding that changes what the next search is to leave out.
  bool take(const Outcome& searched) {
    bool has_news = searched.counterexample && add(*searched.counterexample);
    if (searched.counterexample && !has_news)
      throw props::Stopped("an access that can't be kept in order");
    for (const Counterexample& run : searched.further) has_news = add(run) || has_news;
    for (std::size_t i = 0; i < searched.cover_hits.size(); ++i)
      outcome_->cover_hits[i] = std::max(outcome_->cover_hits[i], searched.cover_hits[i]);
    for (const std::string& bound : searched.bounds) outcome_->add_bound(bound);
    if (cap_ && searched.stopped_by.value_or("").ends_with(" states"))
      throw props::Stopped(fmt::format("a limit of {} states", *cap_));
    if (searched.stopped_by) throw props::Stopped(*searched.stopped_by);
    spent_ += searched.stats.effort();
    if (cap_) budget_->cap(*cap_ - std::min(*cap_, spent_));
    return has_news;
  }

  /// One that needs no reordering takes the place of those with its symptom that do.
  bool add(const Counterexample& run) {
    Found found{run, first_reordering(run)};
    const auto is_alike = [&](const Found& old) { return old.run.symptom() == run.symptom(); };
    if (std::ranges::any_of(found_, [&](const Found& old) {
          return is_alike(old) && (!old.pair || old.pair == found.pair);
        })) {
      return false;
    }
    if (!found.pair) std::erase_if(found_, is_alike);
    found_.push_back(std::move(found));
    if (known_ != nullptr && !system_->has_wrong_guess()) known_->push_back(run);
    return true;
  }

  const props::System* system_;
  props::Budget* budget_;
  const Options* options_;
  std::optional<std::uint64_t> cap_;
  std::uint64_t spent_ = 0;
  Outcome* outcome_;
  std::vector<Counterexample>* known_ = nullptr;
  std::vector<Found> found_;
};

class PlaceNamer {
 public:
  explicit PlaceNamer(const Result& checked) : checked_(&checked) {}

  Place operator()(const Site& site) {
    if (site.function == no_index) return {};
    const Program& program = *checked_->program;
    const unsigned line = site.where.line;
    Place place{.function = program.functions[site.function].name,
                .file = program.files[site.where.file],
                .line = line};
    const auto source = checked_->sources->find(place.file);
    if (source == checked_->sources->end()) return place;
    front::Outline& outline = outlines_[place.file];
    if (outline.empty()) outline = front::outline_of(source->second);
    if (line >= outline.size()) return place;
    place.code = fmt::to_string(fmt::join(outline[line].tokens, " "));
    // A literal may be in any encoding, and must come back from JSON as it was.
    std::ranges::replace_if(place.code, [](unsigned char c) { return c > '~'; }, '?');
    for (unsigned earlier = outline[line].within.first; earlier < line; ++earlier)
      place.repeat += outline[earlier].tokens == outline[line].tokens ? 1U : 0U;
    return place;
  }

 private:
  const Result* checked_;
  std::map<std::string, front::Outline> outlines_;
};

}  // namespace

void find_further(const props::System& system, props::Budget budget, const Options& options,
                  Depth depth, Outcome& outcome, std::vector<Counterexample>* known) {
  if (depth == Depth::first || !outcome.counterexample) return;
  if (outcome.engine != Engine::exhaustive) {
    outcome.findings_cut_by =
        fmt::format("--engine {}, which ends at the first", name(outcome.engine));
    return;
  }
  // The verdict is known, and the states behind a bug may be endless.
  // Each costs more with the square of the CPUs.
  const std::uint64_t dearness = std::max<std::uint64_t>(1, system.platform.cpus() / 4);
  const std::uint64_t fewest_states = (system.start ? 50'000U : 150'000U) / (dearness * dearness);
  std::optional<std::uint64_t> cap;
  if (depth == Depth::within_reason) cap = std::max(fewest_states, 2 * outcome.stats.effort());
  props::Lessons own;
  props::System taught = system;
  if (taught.lessons == nullptr) taught.lessons = &own;
  Enumeration(taught, budget, options, cap, outcome, known).run(depth);
}

std::vector<Finding> findings_in(const Outcome& outcome, const Result& checked) {
  std::vector<Finding> findings;
  std::set<std::string> ids;
  PlaceNamer place_of(checked);
  const auto add = [&](const Counterexample& run) {
    Finding finding{run.kind, run.start ? run.start->race : "", place_of(run.cause),
                    place_of(run.effect)};
    const auto events = events_of(run);
    for (const Reordered& pair : reorderings_in(run)) {
      const Statement& later = events[pair.later]->statement;
      finding.reordered.push_back({place_of(Site::of(events[pair.earlier]->statement)),
                                   place_of(Site::of(later)), pair.is_early});
    }
    // Several ways through set-up may be one race.
    if (!ids.insert(finding.id()).second) return;
    finding.run = std::make_shared<const Counterexample>(run);
    findings.push_back(std::move(finding));
  };
  if (outcome.counterexample) add(*outcome.counterexample);
  std::ranges::for_each(outcome.further, add);
  return findings;
}

}  // namespace flushproof::analysis
