#include "analysis/results/mutations.hpp"

namespace flushproof {

Need Mutant::need() const {
  switch (result.outcome.verdict()) {
    case Verdict::violated: return Need::needed;
    case Verdict::holds: return ran ? Need::unnoticed : Need::never_ran;
    case Verdict::holds_bounded:
    case Verdict::not_found: return Need::not_found;
    default: return Need::undecided;
  }
}

bool Mutations::base_passes() const {
  const Verdict verdict = base.outcome.verdict();
  return verdict == Verdict::holds || verdict == Verdict::holds_bounded ||
         verdict == Verdict::not_found;
}

}  // namespace flushproof
