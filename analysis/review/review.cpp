#include "analysis/review/review.hpp"

#include <fmt/format.h>

#include <flushproof/core/refusal.hpp>

#include "analysis/review/version.hpp"
#include "front/protocols.hpp"
#include "request/words.hpp"
#include "run/workers.hpp"

namespace flushproof::analysis {
namespace {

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

/// One protocol, before and after one patch.
struct Sides {
  std::string protocol;
  std::array<Version*, 2> versions{};
  bool same_steps = false;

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
  if (judgement_of(patch) == Judgement::broken) return "a new violation was already found";
  if (sides.same_steps &&
      (any_ran(patch.hunks) || !any_ran(judge_hunks(change, {sides.coverage(true)})))) {
    return "the patch changes none of its compiled code";
  }
  return "";
}

class Reviewer {
 public:
  Reviewer(const Request& request, bool reversed, Hooks hooks)
      : target_(request.target),
        options_(request.options),
        is_reversed_(reversed),
        hooks_(std::move(hooks)) {
    hooks_.since = std::chrono::steady_clock::now();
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
    for (const front::Protocol& protocol : front::built_in_protocols()) {
      if (!protocol.reads_trees) continue;
      const front::Project own(Target{protocol.name}, poll);
      tree_files_[protocol.name] =
          project->tree_files_of(own.folder(), defaults_of(own).arch.value_or(Arch::riscv));
    }
  }

  [[nodiscard]] bool picks_protocols() const { return target_.name.empty(); }

  /// The built-in protocols that read a file of the patch.
  [[nodiscard]] std::vector<std::string> readers_of(const front::Change& change) const {
    std::vector<std::string> names;
    for (const auto& [protocol, files] : tree_files_) {
      const auto is_read = [&, &files = files](const auto& file) {
        return files.contains(file.name);
      };
      if (std::ranges::any_of(change.files, is_read)) names.push_back(protocol);
    }
    return names;
  }

  /// A protocol may be written for other versions of the kernel.
  [[nodiscard]] bool reads_unpatched_tree(const std::string& protocol) const {
    try {
      const Job unpatched(request_for(protocol, is_merged_ ? changes_.size() : 0), hooks_);
      return true;
    } catch (const Refusal&) {
      return false;
    }
  }

  /// Compiles the target, or else each protocol that reads a file of the patch. Those whose code it
  /// changes come first.
  std::vector<Sides> pick(std::size_t index, PatchReview& patch) {
    std::vector<Sides> picked;
    if (!picks_protocols()) picked.push_back(sides_of(target_.name, index));
    std::string problem;
    for (const std::string& protocol : readers_of(changes_[index])) {
      if (!picks_protocols()) {
        if (protocol != target_.name)
          patch.left_out.push_back({protocol, "it reads a changed file too, but is not TARGET"});
        continue;
      }
      try {
        picked.push_back(sides_of(protocol, index));
      } catch (const Refusal& refusal) {
        problem = protocol + ": " + refusal.what();
        if (reads_unpatched_tree(protocol)) throw Refusal(problem);
        patch.left_out.push_back({protocol, "it can't read this tree", true});
      }
    }
    if (picked.empty() && !problem.empty()) throw Refusal(problem);
    std::ranges::sort(picked, {},
                      [](const Sides& it) { return std::tie(it.same_steps, it.protocol); });
    return picked;
  }

  /// What `check` is asked, to see the first `count` patches and no more.
  [[nodiscard]] Request request_for(const std::string& protocol, std::size_t count) const {
    Request request{target_, options_};
    Target& target = request.target;
    target.name = protocol;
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

  Sides sides_of(const std::string& protocol, std::size_t index) {
    std::array counts{index, index + 1};
    if (is_reversed_ && !is_merged_) std::swap(counts[0], counts[1]);
    std::erase_if(versions_, [&](const auto& row) { return row.first.second < index; });
    const std::array slots{&versions_[{protocol, counts[0]}], &versions_[{protocol, counts[1]}]};
    on_both([&](std::size_t side) {
      if (!*slots.at(side)) slots.at(side)->emplace(request_for(protocol, counts.at(side)), hooks_);
    });
    Version& before = slots[0]->value();
    Version& after = slots[1]->value();
    const bool compiled = before.program() != nullptr && after.program() != nullptr;
    if (compiled && before.memory_models() != after.memory_models())
      throw Refusal("the patch changes which memory models apply\n  help: give one with --memory");
    return {protocol,
            {&before, &after},
            compiled && !changes_defaults(changes_[index]) && before.levels() == after.levels() &&
                have_same_steps(*before.program(), *after.program())};
  }

  void measure(ProtocolReview& review, const std::array<Version*, 2>& versions) const {
    const Program* before = versions[0]->costed_program();
    const Program* after = versions[1]->costed_program();
    if (before == nullptr || after == nullptr) return;
    const std::set<std::string> functions = changed_functions(*before, *after);
    std::array<Measured, 2> measured;
    on_both([&](std::size_t side) { measured.at(side) = versions.at(side)->measure(functions); });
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

  /// After the checks. `in_full` adds the costs and assumptions, which take several searches more.
  [[nodiscard]] ProtocolReview compare(const Sides& sides, bool in_full) const {
    ProtocolReview review{
        .name = sides.protocol, .same_steps = sides.same_steps, .verdicts_only = !in_full};
    if (in_full) {
      measure(review, sides.versions);
      on_both(sides, &Version::survey);
    }
    const auto& before = sides.versions[0]->sides();
    const auto& after = sides.versions[1]->sides();
    for (std::size_t i = 0; i < std::min(before.size(), after.size()); ++i) {
      review.comparisons.push_back({after[i].result.memory, before[i], after[i]});
      if (!in_full)
        review.comparisons.back().before.needs = review.comparisons.back().after.needs = {};
    }
    review.subject = subject_of(sides.protocol, after.front().result);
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
    for (const Sides& sides : pick(index, patch)) {
      const std::string why_not = picks_protocols() ? needless(sides, change, patch) : "";
      if (why_not.empty()) on_both(sides, &Version::check);
      coverages.push_back(why_not.empty() ? sides.coverage() : sides.coverage(false));
      const auto known = std::exchange(patch.hunks, judge_hunks(change, coverages));
      if (!why_not.empty()) {
        patch.left_out.push_back({sides.protocol, why_not});
        continue;
      }
      const auto standing = [](const HunkReview& hunk) {
        return hunk.ran ? std::optional(hunk.coverage) : std::nullopt;
      };
      const bool runs_more = !std::ranges::equal(known, patch.hunks, {}, standing, standing);
      patch.protocols.push_back(compare(sides, false));
      if (!picks_protocols() || runs_more || judgement_of(patch) == Judgement::broken)
        patch.protocols.back() = compare(sides, true);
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
  /// What each built-in protocol reads of the tree.
  std::map<std::string, std::set<std::string>> tree_files_;
  /// By protocol and the number of patches applied.
  std::map<std::pair<std::string, std::size_t>, std::optional<Version>> versions_;
  Review review_;
};

}  // namespace

Review review(const Request& request, bool reversed, const Hooks& hooks) {
  return Reviewer(request, reversed, hooks).run();
}

}  // namespace flushproof::analysis
