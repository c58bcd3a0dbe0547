#include "analysis/review/review.hpp"

#include <fmt/format.h>

#include <flushproof/core/refusal.hpp>

#include "analysis/review/races.hpp"
#include "analysis/review/version.hpp"
#include "front/kbuild/kconfig.hpp"
#include "front/protocols.hpp"
#include "request/words.hpp"
#include "run/workers.hpp"
#include "support/text.hpp"

namespace flushproof::analysis {
namespace {

constexpr const char* already_found = "a new violation was already found";

/// The line of defaults is a comment that changes the machine.
bool changes_defaults(const front::Change& change) {
  return std::ranges::any_of(change.files, [](const front::FileChange& file) {
    return std::ranges::any_of(file.hunks, [](const front::Hunk& hunk) {
      return std::ranges::any_of(hunk.lines, [](const std::string& line) {
        return line[0] != ' ' && line.find("flushproof:") != std::string::npos;
      });
    });
  });
}

/// A protocol, and the architecture to check it on if it has none of its own.
struct Pick {
  std::string protocol;
  std::optional<Arch> arch{};

  [[nodiscard]] std::string name() const {
    return arch ? fmt::format("{} on {}", protocol, flushproof::name(*arch)) : protocol;
  }
};

/// A file under arch/ is that architecture's alone.
bool affects(const front::Change& change, Arch arch) {
  return std::ranges::any_of(change.files, [&](const front::FileChange& file) {
    return !is_within(file.name, "arch") || is_within(file.name, fs::path("arch") / name(arch)) ||
           file.name == "arch/Kconfig";
  });
}

/// One protocol, before and after one patch.
struct Sides {
  Pick pick;
  std::array<Version*, 2> versions{};
  bool same_steps = false;
  /// If it has races: by memory model, as far as they have been begun.
  std::deque<RaceComparison> races{};

  [[nodiscard]] bool has_races() const {
    return versions[0]->has_races() && versions[1]->has_races();
  }
  RaceComparison& races_under(std::size_t model) {
    while (races.size() <= model)
      races.emplace_back(versions[0]->job(races.size()), versions[1]->job(races.size()));
    return races[model];
  }

  [[nodiscard]] PatchCoverage coverage(std::optional<bool> supposing = {}) const {
    return {versions[0]->coverage(*versions[1], supposing),
            versions[1]->coverage(*versions[0], supposing)};
  }
};

bool any_ran(const std::vector<HunkReview>& hunks) {
  return std::ranges::any_of(hunks, &HunkReview::ran);
}

/// Why a protocol that we picked could add nothing to `patch`. Empty if it could.
std::string needless(const Sides& sides, const front::Change& change, const PatchReview& patch) {
  if (judgement_of(patch) == Judgement::broken) return already_found;
  if (sides.same_steps &&
      (any_ran(patch.hunks) || !any_ran(judge_hunks(change, {sides.coverage(true)})))) {
    return "the patch changes none of its compiled code";
  }
  return "";
}

/// A proof under a weak model can take minutes, and most bugs there take seconds to find.
std::vector<Sides>::iterator hunt_under_weaker_memory(std::vector<Sides>& picked) {
  return std::ranges::find_if(picked, [](Sides& sides) {
    if (sides.same_steps || !sides.has_races()) return false;
    const std::size_t weakest = sides.versions[1]->memory_models() - 1;
    return weakest > 0 && sides.races_under(weakest).hunt_among(sides.races_under(0).entering());
  });
}

class Reviewer {
 public:
  Reviewer(const Request& request, bool reversed, Hooks hooks)
      : target_(request.target),
        options_(request.options),
        is_reversed_(reversed),
        hooks_(std::move(hooks)) {
    review_.arguments = to_arguments(request, reversed);
    require_usable();
  }

  Review run() {
    try {
      read_changes();
    } catch (const props::Stopped& stopped) {
      review_.notes.push_back(fmt::format("stopped by {} while reading the patch", stopped.what()));
      return review_;
    }
    for (std::size_t index = 0; index < changes_.size(); ++index) {
      try {
        review_.patches.push_back(review_patch(index));
      } catch (const Undefined&) {
        throw;
      } catch (const Refusal& refusal) {
        if (changes_.size() == 1) throw;
        throw Refusal(fmt::format("\"{}\": {}", changes_[index].title, refusal.what()));
      }
    }
    return review_;
  }

 private:
  void require_usable() const {
    if (options_.expect) throw Refusal("--expect is for check: review gives more than one verdict");
    if (!target_.patch && !target_.variant) throw Refusal("review needs --patch or --variant");
    if (target_.name.empty() && (!target_.tree || target_.variant || target_.scenario)) {
      throw Refusal(
          "review needs a TARGET, or else just --tree and --patch to pick the protocols by\n"
          "  help: see --help");
    }
  }

  void read_changes() {
    props::Budget budget({options_.timeout, {}, hooks_.interrupted, hooks_.since});
    const Poll poll = [&] { budget.check(); };
    std::optional<front::Project> project;
    if (is_reversed_ && target_.patch) {
      Target merged = target_;
      merged.undo = true;
      try {
        project.emplace(merged, poll);
        is_merged_ = true;
      } catch (const Refusal&) {
        // Then it is a patch that undoes another, or what is wrong with it is said below.
        project.reset();
      }
    }
    if (!project) project.emplace(target_, poll);
    changes_ = project->changes(is_reversed_ && !is_merged_);
    review_.notes = project->notes();
    if (!target_.tree) return;
    for (const front::Change& change : changes_) {
      for (const front::FileChange& file : change.files)
        options_.flags.changed.push_back(file.name);
    }
    for (const front::Protocol& protocol : front::built_in_protocols()) {
      if (!protocol.reads_trees) continue;
      own_arch_[protocol.name] = defaults_of(front::Project(Target{protocol.name}, poll)).arch;
    }
  }

  [[nodiscard]] bool picks_protocols() const { return target_.name.empty(); }

  /// The built-in protocols of each architecture that the patch affects.
  [[nodiscard]] std::vector<Pick> readers_of(const front::Change& change) const {
    std::vector<Pick> picks;
    for (const Architecture& each : architectures) {
      if (options_.arch.value_or(each.arch) != each.arch || !affects(change, each.arch)) continue;
      for (const auto& [protocol, arch] : own_arch_) {
        if (arch == each.arch) picks.push_back({protocol});
      }
      for (const auto& [protocol, arch] : own_arch_) {
        if (!arch) picks.push_back({protocol, each.arch});
      }
    }
    return picks;
  }

  /// A protocol may be written for other versions of the kernel.
  [[nodiscard]] bool reads_unpatched_tree(const Pick& pick) const {
    try {
      const Job unpatched(request_for(pick, is_merged_ ? changes_.size() : 0), hooks_);
      return true;
    } catch (const Refusal&) {
      return false;
    }
  }

  /// Compiles the target, or else each protocol that the patch may bear on, and hunts in it. Those
  /// whose code it changes come first, unless one is broken.
  std::vector<Sides> pick(std::size_t index, PatchReview& patch) {
    std::vector<Sides> picked;
    if (!picks_protocols()) {
      picked.push_back(sides_of({target_.name}, index));
      const Arch arch = picked.front().versions[1]->job(0).system().platform.arch;
      for (const Pick& other : readers_of(changes_[index])) {
        if (other.protocol != target_.name && other.arch.value_or(arch) == arch &&
            own_arch_.at(other.protocol).value_or(arch) == arch)
          patch.left_out.push_back(
              {other.protocol, "it may run the changed code too, but is not TARGET"});
      }
      return picked;
    }
    std::string problem;
    bool is_broken = false;
    for (const Pick& each : readers_of(changes_[index])) {
      if (is_broken) {
        patch.left_out.push_back({each.name(), already_found});
        continue;
      }
      try {
        picked.push_back(sides_of(each, index));
      } catch (const Refusal& refusal) {
        problem = each.name() + ": " + refusal.what();
        if (reads_unpatched_tree(each)) throw Refusal(problem);
        patch.left_out.push_back({each.name(), "it can't read this tree", true});
        continue;
      }
      Sides& sides = picked.back();
      is_broken = !sides.same_steps && sides.has_races() && sides.races_under(0).hunt();
    }
    if (picked.empty() && !problem.empty()) throw Refusal(problem);
    const auto broken = is_broken ? picked.end() - 1 : hunt_under_weaker_memory(picked);
    if (broken != picked.end()) std::rotate(picked.begin(), broken, broken + 1);
    std::vector<Sides> ordered;
    for (const bool same_steps : {false, true}) {
      for (Sides& sides : picked) {
        if (sides.same_steps == same_steps) ordered.push_back(std::move(sides));
      }
    }
    return ordered;
  }

  /// What `check` is asked, to see the first `count` patches and no more.
  [[nodiscard]] Request request_for(const Pick& pick, std::size_t count) const {
    Request request{target_, options_};
    Target& target = request.target;
    target.name = pick.protocol;
    if (pick.arch) request.options.arch = pick.arch;
    const std::size_t as_it_is = is_merged_ ? changes_.size() : 0;
    if (count == as_it_is) {
      (target.patch ? target.patch : target.variant).reset();
      target.patch_base64.reset();
      return request;
    }
    target.undo = is_merged_;
    if (count > 0 && count < changes_.size()) target.upto = count;
    return request;
  }

  /// Calls `work` with 0 for before and 1 for after, side by side if that is allowed.
  void on_both(const std::function<void(std::size_t)>& work, bool in_turn = false) const {
    props::spread(2, in_turn ? 1 : jobs_of(options_), work);
  }

  Sides sides_of(const Pick& pick, std::size_t index) {
    std::array counts{index, index + 1};
    if (is_reversed_ && !is_merged_) std::swap(counts[0], counts[1]);
    std::erase_if(versions_, [&](const auto& row) { return row.first.second < index; });
    const std::array slots{&versions_[{pick.name(), counts[0]}],
                           &versions_[{pick.name(), counts[1]}]};
    on_both([&](std::size_t side) {
      if (!*slots.at(side)) slots.at(side)->emplace(request_for(pick, counts.at(side)), hooks_);
    });
    Version& before = slots[0]->value();
    Version& after = slots[1]->value();
    const bool compiled = before.program() != nullptr && after.program() != nullptr;
    if (compiled && before.memory_models() != after.memory_models())
      throw Refusal("the patch changes which memory models apply\n  help: give one with --memory");
    return {pick,
            {&before, &after},
            compiled && !changes_defaults(changes_[index]) && before.levels() == after.levels() &&
                have_same_steps(*before.program(), *after.program())};
  }

  void measure(ProtocolReview& review, const Sides& sides) const {
    const auto& versions = sides.versions;
    const Program* before = versions[0]->costed_program();
    const Program* after = versions[1]->costed_program();
    if (before == nullptr || after == nullptr) return;
    const std::set<std::string> functions = changed_functions(*before, *after);
    std::array<Measured, 2> measured;
    on_both([&](std::size_t side) {
      Version& version = *versions.at(side);
      measured.at(side) = sides.races.empty()
                              ? version.measure(functions)
                              : version.measure_races(functions, sides.races.front().entering());
    });
    review.costs_cut_by = measured[0].cut_by.empty() ? measured[1].cut_by : measured[0].cut_by;
    for (const std::string& function : functions) {
      const auto costs = [&](const Measured& side) {
        return side.costs.contains(function) ? std::optional(side.costs.at(function))
                                             : std::nullopt;
      };
      const FunctionCosts both{function, costs(measured[0]), costs(measured[1])};
      if (both.before || both.after) review.costs.push_back(both);
    }
  }

  void on_both(const Sides& sides, void (Version::*work)()) const {
    on_both(
        [&](std::size_t side) {
          if (side == 1 && sides.same_steps) sides.versions[1]->adopt(*sides.versions[0]);
          (sides.versions.at(side)->*work)();
        },
        sides.same_steps);
  }

  /// Under each memory model, as far as the first with a new violation.
  void check(Sides& sides) {
    race_shifts_.clear();
    if (!sides.has_races()) return on_both(sides, &Version::check);
    for (std::size_t model = 0; model < sides.versions[1]->memory_models(); ++model) {
      Comparison comparison = sides.races_under(model).finish();
      const bool is_broken = shift_of(comparison) == Shift::broken;
      sides.versions[0]->record(model, std::move(comparison.before));
      sides.versions[1]->record(model, std::move(comparison.after));
      race_shifts_.push_back(std::move(comparison.races));
      if (is_broken) break;
    }
    if (sides.same_steps) sides.versions[0]->adopt(*sides.versions[1]);
  }

  /// After the checks. `in_full` adds the costs and assumptions, which take several searches more.
  [[nodiscard]] ProtocolReview compare(const Sides& sides, bool in_full) const {
    ProtocolReview review{
        .name = sides.pick.protocol, .same_steps = sides.same_steps, .verdicts_only = !in_full};
    if (in_full) {
      measure(review, sides);
      on_both(sides, &Version::survey);
    }
    const auto& before = sides.versions[0]->sides();
    const auto& after = sides.versions[1]->sides();
    const std::size_t models =
        sides.has_races() ? race_shifts_.size() : std::min(before.size(), after.size());
    for (std::size_t i = 0; i < models; ++i) {
      review.comparisons.push_back({after[i].result.memory, before[i], after[i]});
      if (sides.has_races()) review.comparisons.back().races = race_shifts_[i];
      if (!in_full)
        review.comparisons.back().before.needs = review.comparisons.back().after.needs = {};
    }
    review.subject = subject_of(sides.pick.protocol, after.front().result);
    return review;
  }

  [[nodiscard]] std::vector<std::string> subject_of(const std::string& protocol,
                                                    const Result& result) const {
    std::vector<std::string> facts{result.program ? result.subject.front() : protocol};
    if (target_.scenario) facts.push_back(*target_.scenario);
    if (target_.variant && target_.patch) facts.push_back(*target_.variant);
    facts.insert(facts.end(), options_.flags.defines.begin(), options_.flags.defines.end());
    return facts;
  }

  [[nodiscard]] std::string title_of(const front::Change& change) const {
    std::string title = change.title;
    if (title.empty()) title = target_.patch ? patch_name(target_) : target_.variant.value_or("");
    return is_reversed_ && !is_merged_ ? title + ", reversed" : title;
  }

  PatchReview review_patch(std::size_t index) {
    const front::Change& change = changes_[index];
    PatchReview patch{title_of(change)};
    patch.hunks = judge_hunks(change, {});
    std::vector<PatchCoverage> coverages;
    for (Sides& sides : pick(index, patch)) {
      const std::string why_not = picks_protocols() ? needless(sides, change, patch) : "";
      if (why_not.empty()) check(sides);
      coverages.push_back(why_not.empty() ? sides.coverage() : sides.coverage(false));
      patch.hunks = judge_hunks(change, coverages);
      if (!why_not.empty()) {
        patch.left_out.push_back({sides.pick.name(), why_not});
        continue;
      }
      // Every race, under every assumption, would take too long for a protocol that was not asked
      // for.
      patch.protocols.push_back(compare(sides, !picks_protocols()));
    }
    for (HunkReview& hunk : patch.hunks) {
      hunk.is_gap = target_.tree && front::is_build_file(hunk.file);
      if (!hunk.is_gap) continue;
      hunk.ran = false;
      hunk.coverage = Coverage::unchecked;
      hunk.reason = front::is_kconfig_file(hunk.file) ? "at most one configuration is tried"
                                                      : "a patch's build system is never run";
    }
    return patch;
  }

  Target target_;
  Options options_;
  bool is_reversed_;
  /// The sources have the series already.
  bool is_merged_ = false;
  Hooks hooks_;
  std::vector<front::Change> changes_;
  /// The built-in protocols that read trees, each with its architecture if it has only one.
  std::map<std::string, std::optional<Arch>> own_arch_;
  /// Comparison::races under each memory model, of the protocol that was last checked.
  std::vector<std::vector<std::pair<std::string, Shift>>> race_shifts_;
  /// By protocol and the number of patches applied.
  std::map<std::pair<std::string, std::size_t>, std::optional<Version>> versions_;
  Review review_;
};

}  // namespace

Review review(const Request& request, bool reversed, const Hooks& hooks) {
  Hooks timed = hooks;
  timed.since = std::chrono::steady_clock::now();
  return linking_on_demand(
      request, [&](const Request& now) { return Reviewer(now, reversed, timed).run(); });
}

}  // namespace flushproof::analysis
