// `review`: each patch of a series, before and after, on each protocol that it bears on.
#include <fmt/format.h>

#include <flushproof/refusal.hpp>

#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "cli/review_version.hpp"
#include "front/protocols.hpp"
#include "props/workers.hpp"
#include "report/review.hpp"
#include "report/words.hpp"

namespace flushproof::cli {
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

class Reviewer {
 public:
  explicit Reviewer(const Invocation& invocation)
      : target_(target_of(invocation.subject, invocation.given)),
        given_(invocation.given),
        options_(override_with({}, given_)),
        is_reversed_(given_.erase("--reverse") > 0),
        hooks_(terminal_hooks()) {
    hooks_.since = std::chrono::steady_clock::now();
    review_.arguments = to_arguments(invocation.subject, invocation.given);
    require_usable();
  }

  report::Review run() {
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
    const front::Poll poll = [&] { budget.check(); };
    std::optional<front::Project> project;
    if (is_reversed_ && target_.patch) {
      front::Target merged = target_;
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
    if (!target_.name.empty()) return;
    for (const front::Protocol& protocol : front::built_in_protocols()) {
      if (protocol.reads_trees)
        tree_files_[protocol.name] =
            project->tree_files_of(front::protocols_folder() / protocol.name);
    }
  }

  /// One that we picked may be written for other versions of the kernel. If it can't read the tree
  /// even without the patch, the others go on without it.
  std::vector<std::string> protocols_for(const front::Change& change) {
    if (!target_.name.empty()) return {target_.name};
    std::vector<std::string> names;
    std::string problem;
    for (const auto& [protocol, files] : tree_files_) {
      const auto is_read = [&, &files = files](const auto& file) {
        return files.contains(file.name);
      };
      if (std::ranges::none_of(change.files, is_read)) continue;
      try {
        const Job unpatched(protocol, given_with(is_merged_ ? changes_.size() : 0), hooks_);
        names.push_back(protocol);
      } catch (const Refusal& refusal) {
        problem = protocol + ": " + refusal.what();
        const std::string note = protocol + " can't read this tree, and was left out";
        if (std::ranges::count(review_.notes, note) == 0) review_.notes.push_back(note);
      }
    }
    if (names.empty() && !problem.empty()) throw Refusal(problem);
    return names;
  }

  /// The options with which `check` sees the first `count` patches, and no more.
  [[nodiscard]] Given given_with(std::size_t count) const {
    Given given = given_;
    const std::size_t as_it_is = is_merged_ ? changes_.size() : 0;
    if (count == as_it_is) {
      given.erase(target_.patch ? "--patch" : "--variant");
      given.erase("--patch-base64");
      return given;
    }
    if (is_merged_) given["--undo"] = {""};
    if (count > 0 && count < changes_.size()) given["--upto"] = {std::to_string(count)};
    return given;
  }

  /// Calls `work` with 0 for before and 1 for after, side by side if that is allowed.
  void on_both(const std::function<void(std::size_t)>& work, bool in_turn = false) const {
    props::spread(2, in_turn ? 1 : jobs_of(options_), work);
  }

  std::array<Version*, 2> versions_for(const std::string& protocol, std::size_t index) {
    std::array counts{index, index + 1};
    if (is_reversed_ && !is_merged_) std::swap(counts[0], counts[1]);
    std::erase_if(versions_, [&](const auto& row) { return row.first.second < index; });
    const std::array slots{&versions_[{protocol, counts[0]}], &versions_[{protocol, counts[1]}]};
    on_both([&](std::size_t side) {
      if (!*slots.at(side)) slots.at(side)->emplace(protocol, given_with(counts.at(side)), hooks_);
    });
    return {&slots[0]->value(), &slots[1]->value()};
  }

  void measure(report::ProtocolReview& review, const std::array<Version*, 2>& versions) const {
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
      const report::FunctionCosts both{function, costs(measured[0]), costs(measured[1])};
      if (both.before || both.after) review.costs.push_back(both);
    }
  }

  report::ProtocolReview compare(const std::string& protocol, const front::Change& change,
                                 const std::array<Version*, 2>& versions) const {
    Version& before = *versions[0];
    Version& after = *versions[1];
    report::ProtocolReview review{protocol};
    const bool compiled = before.program() != nullptr && after.program() != nullptr;
    if (compiled && before.memory_models() != after.memory_models())
      throw Refusal("the patch changes which memory models apply\n  help: give one with --memory");
    review.same_steps = compiled && !changes_defaults(change) &&
                        before.levels() == after.levels() &&
                        have_same_steps(*before.program(), *after.program());

    // The verdicts come first, in case time runs out.
    const auto each = [&](void (Version::*work)()) {
      on_both(
          [&](std::size_t side) {
            if (side == 1 && review.same_steps) after.adopt(before);
            (versions.at(side)->*work)();
          },
          review.same_steps);
    };
    each(&Version::check);
    measure(review, versions);
    each(&Version::survey);

    for (std::size_t i = 0; i < std::min(before.memory_models(), after.memory_models()); ++i)
      review.comparisons.push_back(
          {after.sides()[i].result.memory, before.sides()[i], after.sides()[i]});
    review.configuration = configuration_of(protocol, after.sides().front().result);
    return review;
  }

  [[nodiscard]] std::string configuration_of(const std::string& protocol,
                                             const report::Result& result) const {
    std::vector<std::string> facts{result.program ? result.subject.front() : protocol};
    if (target_.scenario) facts.push_back(*target_.scenario);
    if (target_.variant && target_.patch) facts.push_back(*target_.variant);
    facts.insert(facts.end(), options_.flags.defines.begin(), options_.flags.defines.end());
    if (!result.kernel_version.empty()) facts.push_back("Linux " + result.kernel_version);
    facts.push_back(report::machine_words(result.platform));
    for (const auto& known : known_assumptions) {
      const bool value = result.platform.assumed[known.assumption];
      if (value != known.by_default)
        facts.push_back(fmt::format("{} {}", value ? "with" : "without", known.name));
    }
    return fmt::format("{}", fmt::join(facts, ", "));
  }

  [[nodiscard]] std::string title_of(const front::Change& change) const {
    std::string title = change.title;
    if (title.empty()) title = target_.patch ? patch_name(target_) : target_.variant.value_or("");
    return is_reversed_ && !is_merged_ ? title + ", reversed" : title;
  }

  report::PatchReview review_patch(std::size_t index) {
    const front::Change& change = changes_[index];
    report::PatchReview patch{title_of(change)};
    std::vector<Witness> witnesses;
    for (const std::string& protocol : protocols_for(change)) {
      const auto versions = versions_for(protocol, index);
      patch.protocols.push_back(compare(protocol, change, versions));
      witnesses.push_back({versions[0]->footage(*versions[1]), versions[1]->footage(*versions[0])});
    }
    patch.hunks = judge_hunks(change, witnesses);
    return patch;
  }

  front::Target target_;
  Given given_;
  Options options_;
  bool is_reversed_;
  /// The sources have the series already.
  bool is_merged_ = false;
  Hooks hooks_;
  std::vector<front::Change> changes_;
  /// What each built-in protocol reads, if there is no TARGET.
  std::map<std::string, std::set<std::string>> tree_files_;
  /// By protocol and the number of patches applied.
  std::map<std::pair<std::string, std::size_t>, std::optional<Version>> versions_;
  report::Review review_;
};

}  // namespace

Exit review(const Invocation& invocation) {
  const auto page = page_file(invocation.given);
  const report::Review found = Reviewer(invocation).run();
  const report::TextStyle style = style_of(invocation.given);
  if (page) page->write(report::as_html(found, style));
  print(invocation.given.contains("--json") ? report::as_json(found, style)
                                            : report::as_text(found, style));
  const report::Judgement judgement = report::judgement_of(found);
  if (judgement == report::Judgement::broken) return Exit::violated;
  return judgement >= report::Judgement::unchecked ? Exit::undecided : Exit::fine;
}

}  // namespace flushproof::cli
