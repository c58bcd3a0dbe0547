#include "analysis/mutate.hpp"

#include <flushproof/core/refusal.hpp>

#include "front/passes/mutation.hpp"
#include "run/workers.hpp"

namespace flushproof::analysis {
namespace {

Mutant check_without(const Job& job, const Result& base, const Removal& removal) {
  Mutant mutant{removal, base};
  try {
    mutant.result = job.mutated(front::without(*base.program, base.platform.arch, removal))
                        .check(any_violation());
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

std::vector<Mutant> check_each(const Job& job, const Result& base,
                               const std::vector<Removal>& removals) {
  std::vector<Mutant> mutants(removals.size());
  props::spread(removals.size(), jobs_of(job.options()),
                [&](std::size_t i) { mutants[i] = check_without(job, base, removals[i]); });
  return mutants;
}

/// What is needed is then removed for each of its callers alone.
void try_removals(const Job& job, Mutations& mutations) {
  const Result& base = mutations.base;
  std::vector<Removal> removals = front::removals_in(*base.program, base.platform.arch);
  // Most of the code that a tree's scenario could call has nothing to do with it.
  std::erase_if(removals, [&](const Removal& removal) {
    const std::string& file = base.program->files[removal.where.file];
    return base.ran && std::ranges::count(base.tree_files, file) > 0 &&
           !base.ran->contains({removal.function, file});
  });
  auto wide = check_each(job, base, removals);
  std::vector<Removal> narrower;
  std::vector<std::size_t> ends;
  for (const Mutant& mutant : wide) {
    if (mutant.need() == Need::needed) {
      std::ranges::copy(front::by_caller(*base.program, mutant.removal),
                        std::back_inserter(narrower));
    }
    ends.push_back(narrower.size());
  }
  auto narrow = check_each(job, base, narrower);
  for (std::size_t i = 0, next = 0; i < wide.size(); ++i) {
    // Whether a request is waited for is an argument, known only now.
    if (wide[i].removal.what == Safeguard::wait && wide[i].need() == Need::never_ran) continue;
    mutations.mutants.push_back(std::move(wide[i]));
    while (next < ends[i]) mutations.mutants.push_back(std::move(narrow[next++]));
  }
}

}  // namespace

Mutations mutate(Job& job) {
  Mutations mutations{job.check()};
  if (mutations.base_passes()) try_removals(job, mutations);
  return mutations;
}

}  // namespace flushproof::analysis
