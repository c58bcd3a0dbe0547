#include "analysis/review/edits.hpp"

#include "front/patch/outline.hpp"
#include "support/text.hpp"

namespace flushproof::analysis {
namespace {

bool begins_with_any(const std::string& token, std::initializer_list<std::string_view> starts) {
  return std::ranges::any_of(starts, [&](std::string_view it) { return token.starts_with(it); });
}

/// It goes through CPUs, or picks one.
bool picks_cpus(const std::string& token) {
  return (token.starts_with("for_each_") && token.find("cpu") != std::string::npos) ||
         begins_with_any(token, {"cpumask_first", "cpumask_next", "cpumask_last", "cpumask_nth",
                                 "cpumask_any", "cpumask_weight", "topology_", "cpu_smt_mask",
                                 "smp_call_function_any", "fp_core"});
}

/// It says whom a request is for.
bool names_cpus(const std::string& token) {
  return picks_cpus(token) ||
         begins_with_any(token,
                         {"cpumask_of", "smp_call_function_single", "num_online_cpus", "nr_cpu_ids",
                          "NR_CPUS", "FP_CPUS", "fp_send_ipi", "fp_firmware_call", "find_first_bit",
                          "find_next_bit", "for_each_set_bit", "__ffs", "__builtin_ctz"});
}

}  // namespace

std::optional<unsigned> LineMap::across(const std::string& file, unsigned line, bool is_old) const {
  const auto changed = std::ranges::find(change_->files, file, &front::FileChange::name);
  if (changed == change_->files.end()) return line;
  unsigned other = line;
  for (const front::Hunk& hunk : changed->hunks) {
    unsigned own = is_old ? hunk.old_start : hunk.new_start;
    for (const std::string& text : hunk.lines) {
      if (own > line) return other;
      if (text[0] == (is_old ? '+' : '-')) {
        ++other;
      } else if (text[0] == ' ') {
        ++own;
      } else if (own++ == line) {
        return std::nullopt;
      } else {
        --other;
      }
    }
  }
  return other;
}

bool LineMap::operator()(const Place& before, const Place& after) const {
  if (before.function.empty() || after.function.empty()) return before.function == after.function;
  if (const auto kept = across(before.file, before.line, true))
    return before.file == after.file && *kept == after.line;
  return !across(after.file, after.line, false) &&
         (before.function == after.function || before.code == after.code);
}

bool changes_defaults(const front::Change& change) {
  return std::ranges::any_of(change.files, [](const front::FileChange& file) {
    return std::ranges::any_of(file.hunks, [](const front::Hunk& hunk) {
      return std::ranges::any_of(hunk.lines, [](const std::string& line) {
        return line[0] != ' ' && line.find("flushproof:") != std::string::npos;
      });
    });
  });
}

bool chooses_among_cpus(const front::Change& change) {
  const LineMap lines(change);
  for (const front::FileChange& file : change.files) {
    for (const bool is_old : {true, false}) {
      const front::Outline outline = front::outline_of(is_old ? file.before : file.after);
      for (unsigned number = 1; number < outline.size(); ++number) {
        const front::SourceLine& line = outline[number];
        if (line.tokens.empty() || lines.across(file.name, number, is_old)) continue;
        if (std::ranges::any_of(line.tokens, names_cpus)) return true;
        const bool is_in_body = line.kind == front::SourceLine::Kind::statement;
        for (unsigned near = line.within.first; is_in_body && near <= line.within.last; ++near) {
          if (std::ranges::any_of(outline[near].tokens, picks_cpus)) return true;
        }
      }
    }
  }
  return false;
}

bool affects(const front::Change& change, Arch arch) {
  return std::ranges::any_of(change.files, [&](const front::FileChange& file) {
    return !is_within(file.name, "arch") || is_within(file.name, fs::path("arch") / name(arch)) ||
           file.name == "arch/Kconfig";
  });
}

}  // namespace flushproof::analysis
