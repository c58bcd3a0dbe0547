#include "analysis/review/review.hpp"

#include <fmt/format.h>

#include <flushproof/core/refusal.hpp>
#include <list>

#include "analysis/review/safeguards.hpp"
#include "front/kbuild/kconfig.hpp"
#include "front/protocols.hpp"
#include "request/words.hpp"
#include "run/workers.hpp"
#include "support/text.hpp"

namespace flushproof::analysis {
namespace {

constexpr const char* already_found = "a new violation was already found";

bool any_ran(const std::vector<HunkReview>& hunks) {
  return std::ranges::any_of(hunks, &HunkReview::ran);
}

/// Why a protocol that we picked could add nothing to `patch`. Empty if it could.
std::string needless(const Sides& sides, const front::Change& change, const PatchReview& patch) {
  if (judgement_of(patch) == Judgement::broken) return already_found;
  if (sides.have_same_steps() &&
      (any_ran(patch.hunks) || !any_ran(judge_hunks(change, {sides.coverage(true)})))) {
    return "the patch changes none of its compiled code";
  }
  return "";
}

/// Why its searches, though they found nothing, are not the whole truth. Empty if they are.
std::string shortfall(const ProtocolReview& protocol, const Options& asked) {
  const Result& weakest = protocol.comparisons.back().after.result;
  const Outcome& outcome = weakest.outcome;
  const Architecture& own = weakest.platform.switches();
  if (outcome.engine == Engine::random) return "random runs prove nothing";
  if (outcome.engine == Engine::z3 && !asked.memory && weakest.memory < own.memory)
    return fmt::format("Z3 covers sc only, and {} is {}", own.name, name(own.memory));
  if (!outcome.bounds.empty() && !asked.unwind && !asked.rounds)
    return "the searches were bounded (" + outcome.bounds.front() + ")";
  return "";
}

/// Says what is known of the hunks that did not run, once the searches are over.
void qualify_hunks(PatchReview& patch, bool has_tree) {
  const auto skips_runs = [](const ProtocolReview& protocol) {
    return std::ranges::any_of(protocol.comparisons, [](const Comparison& it) {
      return it.after.result.outcome.engine == Engine::random ||
             (shift_of(it) == Shift::broken && !it.races.empty());
    });
  };
  const bool is_cut = is_stopped(patch) || std::ranges::any_of(patch.protocols, skips_runs);
  const bool is_partial = std::ranges::any_of(patch.protocols, [](const ProtocolReview& it) {
    return it.comparisons.back().before.is_partial;
  });
  for (HunkReview& hunk : patch.hunks) {
    if (has_tree && front::is_build_file(hunk.file)) {
      hunk.ran = false;
      hunk.coverage = Coverage::unchecked;
      hunk.reason = front::is_kconfig_file(hunk.file) ? "at most one configuration is tried"
                                                      : "a patch's build system is never run";
      constexpr const char* gap = "the patch changes how the kernel is built";
      if (std::ranges::count(patch.gaps, gap) == 0) patch.gaps.emplace_back(gap);
    } else if ((is_cut || (is_partial && hunk.is_gap_old)) && hunk.is_gap()) {
      hunk.is_unknown = true;
      hunk.reason = "the searches did not see every run";
    }
  }
}

class Reviewer {
 public:
  Reviewer(const Request& request, bool reversed, Hooks hooks)
      : target_(request.target),
        options_(request.options),
        is_reversed_(reversed),
        hooks_(std::move(hooks)) {
    if (target_.tree && !target_.has_series() && !target_.variant) target_.git = uncommitted;
    options_.flags.is_for_review = true;
    require_usable();
    note_arguments();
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
    if (!unused_defines_.value_or(std::set<std::string>{}).empty())
      throw Refusal("-D " + *unused_defines_->begin() +
                    " has no effect, as no source uses that name");
    return review_;
  }

 private:
  void note_arguments() {
    review_.arguments = to_arguments(without_local_paths({target_, options_}), is_reversed_);
  }

  void require_usable() const {
    if (options_.expect) throw Refusal("--expect is for check: review gives more than one verdict");
    if (!target_.has_series() && !target_.variant)
      throw Refusal("review needs --patch, --git or --variant");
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
    target_.git = project->target().git;
    note_arguments();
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

  /// Compiles the target, and says which other protocols would have been picked.
  Sides pick_target(std::size_t index, PatchReview& patch) {
    Sides sides = sides_of({target_.name}, index);
    const Arch arch = sides.after().job(0).system().platform.arch;
    for (const Pick& other : readers_of(changes_[index])) {
      if (other.protocol != target_.name && other.arch.value_or(arch) == arch &&
          own_arch_.at(other.protocol).value_or(arch) == arch)
        patch.left_out.push_back(
            {other.protocol, "it may run the changed code too, but is not TARGET"});
    }
    return sides;
  }

  /// Compiles each protocol that the patch may bear on, and hunts in it. True if the last is
  /// broken.
  bool pick_readers(std::size_t index, PatchReview& patch, std::list<Sides>& picked) {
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
      is_broken = picked.back().hunt();
    }
    if (picked.empty() && !problem.empty()) throw Refusal(problem);
    return is_broken;
  }

  /// Adds each of them on 3 CPUs, if the patch calls for that, and hunts there. True if the last is
  /// broken.
  bool pick_larger_machines(std::size_t index, std::list<Sides>& picked) {
    constexpr Cpu enough = 3;
    if (options_.cpus || options_.cores || !chooses_among_cpus(changes_[index])) return false;
    for (const Sides& smaller : picked) {
      if (smaller.have_same_steps() || smaller.after().job(0).system().platform.cpus() >= enough ||
          smaller.after().program() == nullptr) {
        continue;
      }
      Sides larger = sides_of({smaller.pick().protocol, smaller.pick().arch, enough}, index);
      larger.narrow_to(smaller);
      if (picked.emplace_back(std::move(larger)).hunt()) return true;
    }
    return false;
  }

  /// A proof under a weak model can take minutes, and most bugs take seconds to find. So one that
  /// is broken comes first, and then those whose code the patch changes.
  std::list<Sides> pick(std::size_t index, PatchReview& patch) {
    std::list<Sides> picked;
    if (!picks_protocols()) picked.push_back(pick_target(index, patch));
    bool is_broken = picks_protocols() && pick_readers(index, patch, picked);
    is_broken = is_broken || pick_larger_machines(index, picked);
    if (!picks_protocols()) return picked;
    auto broken = is_broken ? std::prev(picked.end()) : picked.end();
    for (const auto hunt : {&Sides::hunt_under_weaker_memory, &Sides::hunt_longer}) {
      if (broken == picked.end()) broken = std::ranges::find_if(picked, hunt);
    }
    if (broken != picked.end()) picked.splice(picked.begin(), picked, broken);
    picked.sort(
        [](const Sides& a, const Sides& b) { return a.have_same_steps() < b.have_same_steps(); });
    return picked;
  }

  /// What `check` is asked, to see the first `count` patches and no more.
  [[nodiscard]] Request request_for(const Pick& pick, std::size_t count) const {
    Request request{target_, options_};
    Target& target = request.target;
    target.name = pick.protocol;
    if (pick.arch) request.options.arch = pick.arch;
    if (pick.cpus) request.options.cpus = pick.cpus;
    if (target.git) {
      if (count < changes_.size()) target.upto = count;
      return request;
    }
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

  Sides sides_of(const Pick& pick, std::size_t index) {
    std::array counts{index, index + 1};
    if (is_reversed_ && !is_merged_) std::swap(counts[0], counts[1]);
    std::erase_if(versions_, [&](const auto& row) { return row.first.second < index; });
    const std::array slots{&versions_[{pick.name(), counts[0]}],
                           &versions_[{pick.name(), counts[1]}]};
    props::spread(2, jobs_of(options_), [&](std::size_t side) {
      if (!*slots.at(side)) slots.at(side)->emplace(request_for(pick, counts.at(side)), hooks_);
    });
    for (std::optional<Version>* slot : slots) note_effects(slot->value().job(0));
    return {pick, slots[0]->value(), slots[1]->value(), changes_[index], jobs_of(options_)};
  }

  /// It is enough that one side of one protocol uses a -D.
  void note_effects(const Job& job) {
    job.require_effects(false);
    if (!unused_defines_)
      unused_defines_.emplace(options_.flags.defines.begin(), options_.flags.defines.end());
    std::erase_if(*unused_defines_, [&](const std::string& define) {
      return std::ranges::count(job.unused_defines(), define) == 0;
    });
  }

  [[nodiscard]] std::vector<std::string> subject_of(const std::string& protocol,
                                                    const Result& result) const {
    std::vector<std::string> facts{result.program ? result.subject.front() : protocol};
    if (target_.scenario) facts.push_back(*target_.scenario);
    if (target_.variant && target_.has_series()) facts.push_back(*target_.variant);
    facts.insert(facts.end(), options_.flags.defines.begin(), options_.flags.defines.end());
    return facts;
  }

  [[nodiscard]] std::string title_of(const front::Change& change) const {
    std::string title = change.title;
    if (title.empty())
      title = target_.has_series() ? patch_name(target_) : target_.variant.value_or("");
    return is_reversed_ && !is_merged_ ? title + ", reversed" : title;
  }

  /// What the patch takes away is looked into only if nothing else stands against it.
  static void look_into_losses(PatchReview& patch, const std::vector<Sides*>& compared) {
    for (std::size_t i = 0; i < compared.size() && judgement_of(patch) != Judgement::broken; ++i) {
      const auto is_open = [](const Comparison& it) { return it.delta.is_undecided; };
      const Sides& sides = *compared[i];
      if (sides.have_same_steps() || sides.pick().cpus ||
          std::ranges::any_of(patch.protocols[i].comparisons, is_open)) {
        continue;
      }
      for (std::string& gap : dropped_checks(sides)) {
        if (std::ranges::count(patch.gaps, gap) == 0) patch.gaps.push_back(std::move(gap));
      }
      for (Loss& loss : losses_of(sides, patch.protocols[i], patch.losses)) {
        std::erase_if(patch.losses, [&](const Loss& it) { return it.where == loss.where; });
        patch.losses.push_back(std::move(loss));
      }
    }
  }

  PatchReview review_patch(std::size_t index) {
    const front::Change& change = changes_[index];
    PatchReview patch{title_of(change)};
    patch.hunks = judge_hunks(change, {});
    std::vector<PatchCoverage> coverages;
    std::vector<Sides*> compared;
    std::list<Sides> picked = pick(index, patch);
    for (Sides& sides : picked) {
      const bool is_asked_for = !picks_protocols() && !sides.pick().cpus;
      const std::string why_not = is_asked_for ? "" : needless(sides, change, patch);
      if (why_not.empty()) {
        ProtocolReview& protocol = patch.protocols.emplace_back(sides.compare(!is_asked_for));
        protocol.subject = subject_of(protocol.name, protocol.comparisons.front().after.result);
        compared.push_back(&sides);
      } else {
        patch.left_out.push_back({sides.pick().name(), why_not});
      }
      coverages.push_back(why_not.empty() ? sides.coverage() : sides.coverage(false));
      patch.hunks = judge_hunks(change, coverages);
    }
    const auto is_new_gap = [](const HunkReview& it) { return it.is_gap() && !it.is_gap_old; };
    for (std::size_t i = 0; i < compared.size() && judgement_of(patch) != Judgement::broken &&
                            std::ranges::any_of(patch.hunks, &HunkReview::is_gap_old) &&
                            std::ranges::none_of(patch.hunks, is_new_gap);
         ++i) {
      compared[i]->complete_before(patch.protocols[i]);
      coverages.push_back(compared[i]->coverage());
      patch.hunks = judge_hunks(change, coverages);
    }
    look_into_losses(patch, compared);
    if (!compared.empty()) {
      const Options& asked = compared.front()->after().asked();
      if (std::string gap = shortfall(patch.protocols.front(), asked); !gap.empty())
        patch.gaps.push_back(std::move(gap));
    }
    // Every race, under every assumption, would take too long for a protocol that was not asked
    // for.
    if (!picks_protocols()) picked.front().add_costs_and_assumptions(patch.protocols.front());
    qualify_hunks(patch, target_.tree.has_value());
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
  /// The -D that nothing has used, once anything is compiled.
  std::optional<std::set<std::string>> unused_defines_;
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
