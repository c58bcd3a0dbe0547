#include "analysis/review/sides.hpp"

#include <fmt/format.h>

#include <flushproof/core/refusal.hpp>

#include "run/workers.hpp"

namespace flushproof::analysis {

std::string Pick::name() const {
  std::string text = protocol;
  if (arch) text += fmt::format(" on {}", flushproof::name(*arch));
  return cpus ? fmt::format("{} with {} CPUs", text, *cpus) : text;
}

Sides::Sides(Pick pick, Version& before, Version& after, const front::Change& change, unsigned jobs)
    : pick_(std::move(pick)), versions_{&before, &after}, lines_(change), jobs_(jobs) {
  if (before.program() == nullptr || after.program() == nullptr) return;
  if (before.memory_models() != after.memory_models())
    throw Refusal("the patch changes which memory models apply\n  help: give one with --memory");
  same_steps_ = !changes_defaults(change) && before.levels() == after.levels() &&
                analysis::have_same_steps(*before.program(), *after.program());
}

PatchCoverage Sides::coverage(std::optional<bool> supposing) const {
  return {before().coverage(after(), supposing), after().coverage(before(), supposing)};
}

RaceComparison& Sides::races_under(std::size_t model) {
  while (races_.size() <= model)
    races_.emplace_back(before().job(races_.size()), after().job(races_.size()), lines_);
  return races_[model];
}

bool Sides::hunt() { return !same_steps_ && has_races() && races_under(0).hunt(); }

bool Sides::hunt_longer() {
  constexpr unsigned times_longer = 50;
  if (same_steps_ || !has_races()) return false;
  return races_under(0).hunt_among(races_under(0).differing(), times_longer);
}

bool Sides::hunt_under_weaker_memory() {
  if (same_steps_ || !has_races() || models() == 1) return false;
  RaceComparison& weakest = races_under(models() - 1);
  if (!weakest.hunt_among(races_under(0).differing())) return false;
  // A bug that needs no reordering is to be told as such.
  constexpr unsigned times_longer = 10;
  races_under(0).hunt_among({weakest.broken_race().value()}, times_longer);
  return true;
}

void Sides::narrow_to(const Sides& smaller) {
  if (has_races() && !smaller.races_.empty())
    races_under(0).narrow_to(smaller.races_[0].entering());
}

std::set<Location> Sides::lines_in_step() const {
  std::set<Location> lines;
  if (races_.empty() || !races_.back().differing().empty()) return lines;
  const auto& ran = after().job(races_.size() - 1).racing().races().twin_profile();
  for (std::size_t f = 0; ran && f < ran->executed().size(); ++f) {
    const auto& code = before().program()->functions[f].code;
    for (std::size_t pc = 0; pc < code.size(); ++pc) {
      if (ran->executed()[f][pc] != 0) lines.insert(code[pc].where);
    }
  }
  return lines;
}

Racing::Filter Sides::differing() const {
  if (races_.empty()) return {};
  return [&races = races_.back().differing()](const std::string& name) {
    return races.contains(name);
  };
}

/// Side by side, unless one can take over what the other has found.
void Sides::on_both(const std::function<void(Version&)>& work) const {
  props::spread(2, same_steps_ ? 1 : jobs_, [&](std::size_t side) {
    if (side == 1 && same_steps_) after().adopt(before());
    work(*versions_.at(side));
  });
}

Comparison Sides::compare_under(std::size_t model, bool is_brief) {
  if (has_races()) {
    Comparison comparison = races_under(model).finish(is_brief);
    before().record(model, comparison.before);
    after().record(model, comparison.after);
    if (!comparison.after.result.outcome.races.empty()) {
      if (const auto& ran = after().job(model).racing().races().twin_profile())
        before().record(*ran);
    }
    if (same_steps_) before().adopt(after());
    return comparison;
  }
  on_both([&](Version& version) { version.check(model); });
  const Result& old = before().sides().at(model).result;
  const Result& now = after().sides().at(model).result;
  return {now.memory,
          {old},
          {now},
          delta_of({&old.outcome, old.findings}, {&now.outcome, now.findings}, lines_)};
}

/// Tries the hardware that promises less, wherever the patched code asks and holds.
std::optional<NewNeed> Sides::need_of(Assumption assumption, std::size_t model,
                                      Comparison& comparison) {
  const Result& checked = comparison.after.result;
  const bool weaker = about(assumption).allows_more;
  const auto bit = static_cast<std::size_t>(assumption);
  if (checked.platform.assumed[assumption] == weaker) return std::nullopt;
  std::set<std::string> asking;
  const Racing::Filter differs = differing();
  for (const Race& race : checked.outcome.races) {
    const bool may_hold = !race.outcome.counterexample ||
                          after().job(model).system().platform.memory < comparison.memory;
    if (race.consulted.test(bit) && may_hold && differs(race.name)) asking.insert(race.name);
  }
  const bool asks_as_whole =
      !checked.outcome.counterexample && after().job(model).consulted().test(bit);
  if (has_races() ? asking.empty() : !asks_as_whole) return std::nullopt;

  const auto check = [&](Version& version) {
    Result result =
        version.job(model)
            .assuming(assumption, weaker)
            .check({.wants = [&](const std::string& name) { return asking.contains(name); }});
    if (const auto& stopped = result.outcome.stopped_by) {
      comparison.delta.is_undecided = true;
      comparison.after.result.outcome.stopped_by = stopped;
    }
    return result;
  };
  Result now = check(after());
  std::erase_if(asking, [&](const std::string& name) {
    return std::ranges::count(now.findings, name, &Finding::race) == 0;
  });
  if (now.findings.empty()) return std::nullopt;
  const Result old = check(before());
  for (const Finding& finding : now.findings) {
    if (old.outcome.stopped_by ||
        std::ranges::count(old.findings, finding.race, &Finding::race) > 0)
      continue;
    put_first(now, finding);
    return NewNeed{assumption, std::move(now)};
  }
  return std::nullopt;
}

ProtocolReview Sides::compare(bool is_brief) {
  ProtocolReview review{.name = pick_.protocol, .same_steps = same_steps_, .verdicts_only = true};
  const bool skips = is_brief && has_races() && !races_under(0).is_broken();
  for (std::size_t model = skips ? models() - 1 : 0; model < models(); ++model) {
    Comparison& comparison = review.comparisons.emplace_back(compare_under(model, is_brief));
    if (!comparison.delta.fixed.empty())
      put_first(comparison.before.result, comparison.delta.fixed.front());
    if (comparison.delta.fresh.empty()) continue;
    put_first(comparison.after.result, comparison.delta.fresh.front());
    // The races that are left could take minutes.
    if (has_races()) break;
  }
  if (!has_races()) on_both(&Version::complete_coverage);
  const auto is_broken = [](const Comparison& it) { return shift_of(it) == Shift::broken; };
  if (same_steps_ || pick_.cpus || std::ranges::any_of(review.comparisons, is_broken))
    return review;
  for (const AssumptionInfo& known : known_assumptions) {
    for (std::size_t model = 0; model < models(); ++model) {
      if (skips && model > 0 && model + 1 < models()) continue;
      auto need = need_of(known.assumption, model, review.comparisons[skips ? 0 : model]);
      if (!need) continue;
      review.needs.push_back(std::move(*need));
      break;
    }
  }
  return review;
}

void Sides::complete_before(ProtocolReview& review) {
  Comparison& last = review.comparisons.back();
  if (last.before.is_partial) last = compare_under(models() - 1, false);
}

void Sides::measure(ProtocolReview& review) const {
  const Program* old = before().costed_program();
  const Program* now = after().costed_program();
  if (old == nullptr || now == nullptr) return;
  const std::set<std::string> functions = changed_functions(*old, *now);
  std::array<Measured, 2> measured;
  props::spread(2, jobs_, [&](std::size_t side) {
    Version& version = *versions_.at(side);
    measured.at(side) = races_.empty()
                            ? version.measure(functions)
                            : version.measure_races(functions, races_.front().entering());
  });
  review.costs_cut_by = measured[0].cut_by.empty() ? measured[1].cut_by : measured[0].cut_by;
  for (const std::string& function : functions) {
    const auto costs = [&](const Measured& side) {
      return side.costs.contains(function) ? std::optional(side.costs.at(function)) : std::nullopt;
    };
    const FunctionCosts both{function, costs(measured[0]), costs(measured[1])};
    if (both.before || both.after) review.costs.push_back(both);
  }
}

void Sides::add_costs_and_assumptions(ProtocolReview& review) {
  review.verdicts_only = false;
  measure(review);
  on_both(&Version::survey);
  for (std::size_t model = 0; model < review.comparisons.size(); ++model) {
    review.comparisons[model].before.needs = before().sides().at(model).needs;
    review.comparisons[model].after.needs = after().sides().at(model).needs;
  }
}

}  // namespace flushproof::analysis
