#include "analysis/review/hunks.hpp"

#include <fmt/format.h>

#include <numeric>

#include "front/kbuild/kconfig.hpp"
#include "front/patch/outline.hpp"

namespace flushproof::analysis {
namespace {

using front::SourceLine;

/// What became of a changed line. The best comes last.
enum class Fate : std::uint8_t {
  /// It is no code, and counts neither way.
  neutral,
  no_code,
  not_run,
  /// It may be another definition that ran.
  uncertain,
  one_sided,
  ran,
};

bool mentions(const SourceLine& line, const std::set<std::string>& words) {
  return std::ranges::any_of(line.tokens, [&](const auto& token) { return words.contains(token); });
}

/// The lines around one that make an expression with it: no parenthesis is open, and no operator
/// dangles, at either end.
front::LineSpan expression_at(const front::Outline& outline, unsigned number) {
  const auto joins = [](const std::string& token) {
    return token == "&&" || token == "||" || token == "?" || token == "=";
  };
  front::LineSpan span{outline[number].begins, number};
  std::ptrdiff_t depth = 0;
  for (unsigned each = span.first; each < outline.size(); ++each) {
    const auto& tokens = outline[each].tokens;
    depth += std::ranges::count(tokens, "(") - std::ranges::count(tokens, ")");
    const bool next_joins = each + 1 < outline.size() && !outline[each + 1].tokens.empty() &&
                            joins(outline[each + 1].tokens.front());
    if (depth > 0 || tokens.empty() || joins(tokens.back()) || next_joins) continue;
    if (each >= number) return {span.first, each};
    span.first = each + 1;
  }
  return span;
}

/// As it is written: what a macro tests within is not the patch's. An assertion is there to be
/// true.
bool has_condition(const front::Outline& outline, const front::LineSpan& span) {
  static const std::set<std::string> words{"if", "while", "for", "switch", "case",
                                           "?",  "&&",    "||",  "==",     "!"};
  const auto is_assertion = [](const std::string& token) {
    return token.find("WARN") != std::string::npos || token.find("BUG_ON") != std::string::npos ||
           token.find("assert") != std::string::npos;
  };
  bool found = false;
  for (unsigned number = span.first; number <= span.last; ++number) {
    const auto& tokens = outline[number].tokens;
    for (std::size_t i = 0; i < tokens.size(); ++i) {
      if (is_assertion(tokens[i])) return false;
      // The outline has a shift as two tokens.
      const bool is_shift = (i > 0 && tokens[i - 1] == tokens[i]) ||
                            (i + 1 < tokens.size() && tokens[i + 1] == tokens[i]);
      const bool is_once = tokens[i] == "while" && i + 2 < tokens.size() && tokens[i + 2] == "0";
      found = found || (words.contains(tokens[i]) && !is_once) ||
              ((tokens[i] == "<" || tokens[i] == ">") && !is_shift);
    }
  }
  return found;
}

/// Judges lines by what one protocol's checks saw.
class Reader {
 public:
  explicit Reader(const SideCoverage& coverage) : coverage_(&coverage) {}

  [[nodiscard]] bool reads(const std::string& file) const {
    return coverage_->sources.contains(file);
  }

  Fate fate(const std::string& file, const front::Outline& outline, unsigned number) {
    const SourceLine& line = outline.at(number);
    using enum SourceLine::Kind;
    if (line.kind == statement) {
      return fate_of_statement(file, outline, number,
                               has_condition(outline, expression_at(outline, number)));
    }
    if (line.kind == head) {
      const auto ran = [](const LineCode& code) { return code.some_ran; };
      return any_within(file, line.within, ran) ? Fate::ran : Fate::not_run;
    }
    if ((line.kind != macro && line.kind != declaration) || line.name.empty()) return Fate::neutral;
    const Fate of_uses =
        fate_of_uses(line.name, line.kind == macro && has_condition(outline, {number, number}));
    // Of two definitions, an #if picks one, and we don't know which.
    const auto definitions = std::ranges::count_if(outline, [&](const SourceLine& other) {
      return other.name == line.name && other.begins != line.begins && other.kind == line.kind;
    });
    return definitions > 0 && is_conditional(outline, number) ? std::min(of_uses, Fate::uncertain)
                                                              : of_uses;
  }

  [[nodiscard]] bool has_code(const std::string& file, const front::LineSpan& span) const {
    return any_within(file, span, [](const LineCode&) { return true; });
  }

  [[nodiscard]] bool ran_differently(const std::string& file, const front::LineSpan& span) const {
    return any_within(file, span,
                      [](const LineCode& code) { return code.some_ran && code.differs; });
  }

  /// For a line that is no code: whether it has a bearing on code that ran.
  [[nodiscard]] bool steers_what_ran(const std::string& file, const front::Outline& outline,
                                     unsigned number) const {
    const SourceLine& line = outline.at(number);
    if (line.kind == SourceLine::Kind::conditional) return ran_differently(file, line.within);
    const LineCode* next = next_code(file, outline, number);
    return line.kind == SourceLine::Kind::frame && next != nullptr && next->some_ran &&
           next->function_differs;
  }

  /// In the function that the line is in, or stands before.
  [[nodiscard]] const LineCode* next_code(const std::string& file, const front::Outline& outline,
                                          unsigned number) const {
    for (unsigned next = number; next <= outline.at(number).within.last; ++next) {
      if (const LineCode* code = code_at(file, next)) return code;
    }
    return nullptr;
  }

 private:
  static bool is_conditional(const front::Outline& outline, unsigned number) {
    return std::ranges::any_of(outline, [&](const SourceLine& line) {
      return line.kind == SourceLine::Kind::conditional && line.within.first < number &&
             number < line.within.last;
    });
  }

  [[nodiscard]] const LineCode* code_at(const std::string& file, unsigned number) const {
    const auto lines = coverage_->code.find(file);
    if (lines == coverage_->code.end() || !lines->second.contains(number)) return nullptr;
    return &lines->second.at(number);
  }

  template <class Test>
  [[nodiscard]] bool any_within(const std::string& file, const front::LineSpan& span,
                                const Test& test) const {
    for (unsigned number = span.first; number <= span.last; ++number) {
      if (const LineCode* code = code_at(file, number); code != nullptr && test(*code)) return true;
    }
    return false;
  }

  /// A constant argument, or any argument of a macro, has its code on an earlier line of the
  /// statement. But after && or the like, no code may mean that it was folded away.
  [[nodiscard]] const LineCode* code_for(const std::string& file, const front::Outline& outline,
                                         unsigned number) const {
    if (const LineCode* own = code_at(file, number)) return own;
    const LineCode* earlier = nullptr;
    for (unsigned each = outline.at(number).begins; each <= number; ++each) {
      if (outline[each].kind == SourceLine::Kind::conditional ||
          mentions(outline[each], {"&&", "||", "?"})) {
        return nullptr;
      }
      if (const LineCode* code = code_at(file, each)) earlier = code;
    }
    return earlier;
  }

  [[nodiscard]] Fate fate_of_statement(const std::string& file, const front::Outline& outline,
                                       unsigned number, bool is_condition) const {
    const LineCode* code = code_for(file, outline, number);
    if (code == nullptr) return Fate::no_code;
    if (!code->some_ran) return Fate::not_run;
    const auto is_one_sided = [](const LineCode& each) { return each.is_one_sided; };
    return is_condition && any_within(file, expression_at(outline, number), is_one_sided)
               ? Fate::one_sided
               : Fate::ran;
  }

  /// With the macros and initialised variables that are made of it.
  std::set<std::string> names_for(const std::string& name) {
    std::set<std::string> names{name};
    for (std::size_t known = 0; std::exchange(known, names.size()) < names.size();) {
      for (const auto& [file, outline] : outlines_) {
        for (const SourceLine& line : outline) {
          const bool defines = line.kind == SourceLine::Kind::macro || mentions(line, {"="});
          if (!line.name.empty() && defines && mentions(line, names)) names.insert(line.name);
        }
      }
    }
    return names;
  }

  /// Only a use whose code the patch has changed shows that this definition is the one in force.
  Fate fate_of_uses(const std::string& name, bool is_condition) {
    if (outlines_.empty()) {
      for (const auto& [file, text] : coverage_->sources) outlines_[file] = front::outline_of(text);
    }
    const auto [best, is_new] = fates_.try_emplace({name, is_condition}, Fate::no_code);
    if (!is_new) return best->second;
    const std::set<std::string> names = names_for(name);
    for (const auto& [file, outline] : outlines_) {
      for (unsigned number = 1; number < outline.size(); ++number) {
        const SourceLine& line = outline[number];
        if (line.kind != SourceLine::Kind::statement || !mentions(line, names)) continue;
        if (const LineCode* code = code_for(file, outline, number);
            code != nullptr && code->differs)
          best->second =
              std::max(best->second, fate_of_statement(file, outline, number, is_condition));
      }
    }
    return best->second;
  }

  const SideCoverage* coverage_;
  std::map<std::string, front::Outline> outlines_;
  std::map<std::pair<std::string, bool>, Fate> fates_;
};

/// One file, before or after, and those who have read it.
struct FileVersion {
  std::string name;
  front::Outline outline;
  std::vector<Reader*> readers{};

  FileVersion(std::string file, const std::string& text, std::vector<Reader>& all)
      : name(std::move(file)), outline(front::outline_of(text)) {
    for (Reader& reader : all) {
      if (reader.reads(name)) readers.push_back(&reader);
    }
  }

  [[nodiscard]] std::vector<std::string> tokens(const std::vector<unsigned>& numbers) const {
    std::vector<std::string> all;
    for (const unsigned number : numbers) {
      const SourceLine& line = outline.at(number);
      all.insert(all.end(), line.tokens.begin(), line.tokens.end());
      if (line.kind >= SourceLine::Kind::macro) all.emplace_back("\n");
    }
    return all;
  }

  [[nodiscard]] std::vector<std::string> tokens() const {
    std::vector<unsigned> numbers(outline.size());
    std::iota(numbers.begin(), numbers.end(), 0);
    return tokens(numbers);
  }
};

/// Before, then after.
template <class T>
using Both = std::array<T, 2>;
using LineNumbers = Both<std::vector<unsigned>>;

/// The lines whose tokens change. One of context does, if a comment now begins or ends elsewhere.
LineNumbers recoded_lines(const front::Hunk& hunk, const Both<FileVersion>& file) {
  LineNumbers recoded;
  LineNumbers block;
  const auto end_block = [&] {
    const bool differs = file[0].tokens(block[0]) != file[1].tokens(block[1]);
    for (const std::size_t side : {0UL, 1UL}) {
      if (differs) std::ranges::copy(block.at(side), std::back_inserter(recoded.at(side)));
      block.at(side).clear();
    }
  };
  Both<unsigned> next{hunk.old_start, hunk.new_start};
  for (const std::string& line : hunk.lines) {
    if (line[0] == ' ') end_block();
    if (line[0] != '+') block[0].push_back(next[0]++);
    if (line[0] != '-') block[1].push_back(next[1]++);
    if (line[0] == ' ') end_block();
  }
  end_block();
  return recoded;
}

/// "line 7", "old lines 7-9, 12".
std::string line_words(const std::vector<unsigned>& numbers, bool is_old) {
  std::vector<std::string> runs;
  for (std::size_t first = 0, last = 0; first < numbers.size(); first = ++last) {
    while (last + 1 < numbers.size() && numbers[last + 1] == numbers[last] + 1) ++last;
    runs.push_back(first == last ? std::to_string(numbers[first])
                                 : fmt::format("{}-{}", numbers[first], numbers[last]));
  }
  return fmt::format("{}line{} {}", is_old ? "old " : "", numbers.size() > 1 ? "s" : "",
                     fmt::join(runs, ", "));
}

/// On one side.
std::string shortfall(const std::map<Fate, LineNumbers>& by_fate, bool is_old) {
  const std::map<Fate, std::string_view> words{
      {Fate::no_code, "had no effect on the compiled code"},
      {Fate::not_run, "did not run"},
      {Fate::uncertain, "may not be the definition that ran"},
      {Fate::one_sided, "had a condition that was not seen both true and false"}};
  std::vector<std::string> clauses;
  for (const auto& [fate, numbers] : by_fate) {
    if (!words.contains(fate) || numbers.at(is_old ? 0 : 1).empty()) continue;
    clauses.push_back(
        fmt::format("{} {}", line_words(numbers.at(is_old ? 0 : 1), is_old), words.at(fate)));
  }
  return fmt::format("{}", fmt::join(clauses, "; "));
}

/// A new #if may take away code that only the other side has.
bool context_ran_differently(const front::Hunk& hunk, const Both<FileVersion>& file) {
  const auto on = [&](const FileVersion& version, unsigned first, char foreign) {
    const auto count =
        std::ranges::count_if(hunk.lines, [&](const auto& l) { return l[0] != foreign; });
    return count > 0 && std::ranges::any_of(version.readers, [&](const Reader* reader) {
             return reader->ran_differently(version.name,
                                            {first, first + static_cast<unsigned>(count) - 1});
           });
  };
  return on(file[0], hunk.old_start, '+') || on(file[1], hunk.new_start, '-');
}

/// A line that was only indented or moved, in a function that compiles as it did. It must not vouch
/// for the one that was put around it, such as a test of an option that is off.
bool is_bystander(unsigned number, const FileVersion& own, const FileVersion& other,
                  const std::vector<unsigned>& others) {
  const SourceLine& line = own.outline.at(number);
  const auto is_twin = [&](unsigned it) { return other.outline.at(it).tokens == line.tokens; };
  const auto sees_no_change = [&](const Reader* reader) {
    const LineCode* code = reader->next_code(own.name, own.outline, number);
    return code == nullptr || !code->function_differs;
  };
  return line.kind == SourceLine::Kind::statement && std::ranges::any_of(others, is_twin) &&
         std::ranges::all_of(own.readers, sees_no_change);
}

void judge_code(HunkReview& hunk, const front::Hunk& diff, const Both<FileVersion>& file,
                const LineNumbers& recoded) {
  std::map<Fate, LineNumbers> by_fate;
  bool steers = false;
  bool has_conditional = false;
  for (const std::size_t side : {0UL, 1UL}) {
    const auto& [name, outline, readers] = file.at(side);
    for (const unsigned number : recoded.at(side)) {
      if (is_bystander(number, file.at(side), file.at(1 - side), recoded.at(1 - side))) continue;
      const SourceLine& line = outline.at(number);
      Fate fate = readers.empty() && !line.tokens.empty() ? Fate::not_run : Fate::neutral;
      for (Reader* reader : readers) {
        fate = std::max(fate, reader->fate(name, outline, number));
        steers = steers || reader->steers_what_ran(name, outline, number);
      }
      // A function that nothing calls has no code at all.
      const bool is_called = std::ranges::any_of(
          readers, [&](const Reader* reader) { return reader->has_code(name, line.within); });
      if (line.kind == SourceLine::Kind::statement && !is_called) fate = Fate::not_run;
      if (fate != Fate::neutral) by_fate[fate].at(side).push_back(number);
      has_conditional = has_conditional || line.kind == SourceLine::Kind::conditional;
    }
  }
  steers = steers || (has_conditional && context_ran_differently(diff, file));
  hunk.ran = by_fate.empty() ? steers : by_fate.rbegin()->first >= Fate::uncertain;
  hunk.reason = shortfall(by_fate, false);
  if (hunk.reason.empty()) {
    hunk.reason = shortfall(by_fate, true);
    hunk.is_gap_old = !hunk.reason.empty();
  }
  if (hunk.reason.empty() && !hunk.ran) hunk.reason = "it has no effect on code that ran";
  if (hunk.reason.empty() && has_conditional) hunk.reason = "only one way through its #if is built";
  if (hunk.ran) hunk.coverage = hunk.reason.empty() ? Coverage::checked : Coverage::partial;
}

HunkReview judge_hunk(const front::Hunk& hunk, const Both<FileVersion>& file) {
  const auto context = std::ranges::find_if(hunk.lines, [](const auto& l) { return l[0] != ' '; });
  const unsigned first = hunk.new_start + static_cast<unsigned>(context - hunk.lines.begin());
  HunkReview review{file[1].name, hunk.header, hunk.lines, std::max(first, 1U)};
  const LineNumbers recoded = recoded_lines(hunk, file);
  if (!front::may_be_code(file[1].name)) {
    review.coverage = Coverage::cosmetic;
    review.reason = "it is no source file";
  } else if (file[0].readers.empty() && file[1].readers.empty()) {
    review.reason = "no check reads this file";
  } else if (!recoded[0].empty() || !recoded[1].empty()) {
    judge_code(review, hunk, file, recoded);
  } else {
    review.coverage = Coverage::cosmetic;
    review.ran = std::ranges::any_of(file[1].readers, [&](const Reader* reader) {
      const LineCode* code = reader->next_code(file[1].name, file[1].outline, review.line);
      return code != nullptr && code->some_ran;
    });
    review.reason = fmt::format("comments or layout only, {} code that ran",
                                review.ran ? "in" : "away from the");
  }
  return review;
}

}  // namespace

std::vector<HunkReview> judge_hunks(const front::Change& change,
                                    const std::vector<PatchCoverage>& coverages) {
  Both<std::vector<Reader>> readers;
  for (const PatchCoverage& protocol : coverages) {
    readers[0].emplace_back(protocol.before);
    readers[1].emplace_back(protocol.after);
  }
  std::vector<HunkReview> hunks;
  bool changes_code = false;
  for (const front::FileChange& changed : change.files) {
    const Both<FileVersion> file{FileVersion(changed.name, changed.before, readers[0]),
                                 FileVersion(changed.name, changed.after, readers[1])};
    changes_code =
        changes_code || (front::may_be_code(changed.name) && file[0].tokens() != file[1].tokens());
    for (const front::Hunk& hunk : changed.hunks) hunks.push_back(judge_hunk(hunk, file));
  }
  // A comment must not vouch for code elsewhere in the patch.
  for (HunkReview& hunk : hunks) {
    if (changes_code && hunk.coverage == Coverage::cosmetic) hunk.ran = false;
  }
  return hunks;
}

}  // namespace flushproof::analysis
