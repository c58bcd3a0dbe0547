#include "report/mutations.hpp"

#include <fmt/format.h>

#include "report/trace/story.hpp"
#include "report/words.hpp"

namespace flushproof::report {
namespace {

std::size_t count_of(const Mutations& mutations, Need need) {
  return static_cast<std::size_t>(std::ranges::count(mutations.mutants, need, &Mutant::need));
}

std::string mutant_rows(const Mutant& mutant, const Result& base) {
  constexpr std::size_t indent = 11;
  const Removal& removal = mutant.removal;
  const Location where = removal.caller.value_or(removal.where);
  const std::string reason = reason_for(mutant);
  std::string place = base.program->describe(where);
  place = removal.caller
              ? "- when called from " + place
              : fmt::format("{} {} in {}()", place, name(removal.what), removal.function);
  std::vector<std::string> lines =
      wrap(place + (reason.empty() ? "" : ": " + reason), page_width - indent, 2);
  for (const std::string& line : wrap(source_line(base, where), page_width - indent - 4, 4))
    lines.push_back("    " + line);

  std::string text;
  for (const std::string& line : lines)
    text += fmt::format("{:{}}{}\n", text.empty() ? name(mutant.need()) : "", indent, line);
  return text;
}

/// What each word in the table does not show.
std::string mutant_caveats(const Mutations& mutations) {
  const Result& base = mutations.base;
  const Architecture& own = base.platform.switches();
  std::string text;
  if (count_of(mutations, Need::needed) > 0 && base.outcome.verdict() == Verdict::not_found) {
    text += paragraph(
        "needed: random runs may have missed a bug that is there with nothing removed.", 2);
  }
  if (count_of(mutations, Need::unnoticed) > 0) {
    std::string memory;
    if (base.memory < own.memory) {
      memory = fmt::format(" Real {} machines are {}, and need barriers that {} does not.",
                           own.name, name(own.memory), name(base.memory));
    }
    text += paragraph(
        "unnoticed: this scenario holds without that one alone. Another line may be doing its "
        "work, or it may serve other code or restrain the compiler." +
            memory,
        2);
  }
  if (count_of(mutations, Need::never_ran) > 0)
    text += paragraph("never-ran: no run gets there, so nothing is known of it.", 2);
  if (count_of(mutations, Need::not_found) + count_of(mutations, Need::undecided) > 0)
    text += paragraph("not-found, undecided: there is no proof, so it may well be needed.", 2);
  return text;
}

}  // namespace

std::string reason_for(const Mutant& mutant) {
  const Result& result = mutant.result;
  const Outcome& outcome = result.outcome;
  if (outcome.counterexample) return std::string(name(outcome.counterexample->kind));
  if (outcome.stopped_by) return "stopped by " + *outcome.stopped_by;
  if (const auto missed = std::ranges::find(outcome.cover_hits, 0);
      missed != outcome.cover_hits.end()) {
    const auto index = static_cast<std::size_t>(missed - outcome.cover_hits.begin());
    return "without it no run reached " +
           result.program->describe(result.program->covers[index].where);
  }
  if (outcome.verdict() == Verdict::holds) return "";
  return fmt::format("{} in {}", mutant.ran ? "nothing wrong" : "not reached",
                     outcome.engine == Engine::random ? counted(outcome.stats.runs, "random run")
                                                      : "a bounded search");
}

std::string as_text(const Mutations& mutations, const TextStyle& style) {
  const Result& base = mutations.base;
  std::string text = as_text(base, style) + "\n";
  if (!mutations.base_passes())
    return text + paragraph("Nothing was removed, as the check does not pass as it is.");
  if (mutations.mutants.empty()) return text + "There is no barrier or flush to remove.\n";

  text += "With each barrier and flush removed in turn:\n\n";
  for (const Mutant& mutant : mutations.mutants) {
    text += mutant_rows(mutant, base);
    if (!style.full_trace || mutant.need() != Need::needed) continue;
    const Layout layout = lay_out(tell(mutant.result), *mutant.result.program, true);
    text += "\n" + paragraph(layout.diagnosis) + "\n" + layout.table + "\n";
  }
  std::vector<std::string> totals;
  for (std::size_t i = 0; i < need_names.size(); ++i) {
    if (const std::size_t count = count_of(mutations, static_cast<Need>(i)); count > 0)
      totals.push_back(fmt::format("{} {}", count, need_names.at(i)));
  }
  return text + "\n" +
         paragraph(fmt::format("{}: {}.", counted(mutations.mutants.size(), "removal"),
                               fmt::join(totals, ", "))) +
         mutant_caveats(mutations);
}

}  // namespace flushproof::report
