// `mutate`: one compile, and a check for each barrier and flush with that one removed.
#include <flushproof/refusal.hpp>

#include "cli/commands.hpp"
#include "front/mutation.hpp"
#include "props/workers.hpp"
#include "report/json.hpp"

namespace flushproof::cli {
namespace {

report::Mutant check_without(const Job& job, const report::Result& base, const Removal& removal) {
  report::Mutant mutant{removal, base};
  try {
    mutant.result = job.check_mutant(front::without(*base.program, base.platform.arch, removal));
  } catch (const Refusal& refusal) {
    // The input is fine: only the mutant gets to what is not modelled.
    const std::string why = refusal.what();
    mutant.result.outcome = {.engine = base.outcome.engine,
                             .stopped_by = why.substr(0, why.find('\n'))};
  }
  // The removal's own cover is no part of the verdict.
  if (auto& hits = mutant.result.outcome.cover_hits; hits.size() > base.program->covers.size()) {
    mutant.ran = hits.back() > 0;
    hits.pop_back();
  }
  return mutant;
}

std::vector<report::Mutant> check_each(const Job& job, const report::Result& base,
                                       const std::vector<Removal>& removals) {
  std::vector<report::Mutant> mutants(removals.size());
  props::spread(removals.size(), jobs_of(job.options()),
                [&](std::size_t i) { mutants[i] = check_without(job, base, removals[i]); });
  return mutants;
}

/// What is needed is then removed for each of its callers alone.
void try_removals(const Job& job, report::Mutations& mutations) {
  const report::Result& base = mutations.base;
  auto wide = check_each(job, base, front::removals_in(*base.program, base.platform.arch));
  std::vector<Removal> narrower;
  std::vector<std::size_t> ends;
  for (const report::Mutant& mutant : wide) {
    if (mutant.need() == report::Need::needed) {
      std::ranges::copy(front::by_caller(*base.program, mutant.removal),
                        std::back_inserter(narrower));
    }
    ends.push_back(narrower.size());
  }
  auto narrow = check_each(job, base, narrower);
  for (std::size_t i = 0, next = 0; i < wide.size(); ++i) {
    // Whether a request is waited for is an argument, known only now.
    if (wide[i].removal.what == Safeguard::wait && wide[i].need() == report::Need::never_ran)
      continue;
    mutations.mutants.push_back(std::move(wide[i]));
    while (next < ends[i]) mutations.mutants.push_back(std::move(narrow[next++]));
  }
}

}  // namespace

Exit mutate(const Invocation& invocation) {
  if (invocation.given.contains("--expect"))
    throw Refusal("--expect is for check: mutate gives more than one verdict");
  Job job(invocation.subject, invocation.given, terminal_hooks());
  for (const std::string& warning : job.warnings()) complain("warning", warning);
  report::Mutations mutations{job.check()};
  if (mutations.base_passes()) try_removals(job, mutations);

  print(invocation.given.contains("--json")
            ? report::as_json(mutations)
            : report::as_text(mutations, style_of(invocation.given)));
  if (mutations.base.outcome.counterexample) return Exit::violated;
  const bool is_decided =
      mutations.base_passes() &&
      std::ranges::count(mutations.mutants, report::Need::undecided, &report::Mutant::need) == 0;
  return is_decided ? Exit::fine : Exit::undecided;
}

}  // namespace flushproof::cli
