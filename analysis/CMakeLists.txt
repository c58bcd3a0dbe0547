# report/ needs these, and none of the engines.
flushproof_library(results)
flushproof_unit(flushproof_results
  results/check.cpp results/findings.cpp results/mutations.cpp results/reordered.cpp
  results/review.cpp results/survey.cpp)

flushproof_library(analysis)
flushproof_unit(flushproof_analysis assumptions.cpp explain.cpp job.cpp racing.cpp replay.cpp)
flushproof_unit(flushproof_analysis findings.cpp litmus.cpp mutate.cpp repair.cpp survey.cpp)
flushproof_unit(flushproof_analysis
  review/code.cpp review/divergence.cpp review/edits.cpp review/hunks.cpp review/spelling.cpp)
flushproof_unit(flushproof_analysis review/branches.cpp review/safeguards.cpp review/sides.cpp)
flushproof_unit(flushproof_analysis review/races.cpp review/review.cpp review/version.cpp)
target_link_libraries(flushproof_analysis
  PUBLIC flushproof::props flushproof::request flushproof::results flushproof::solver
  PRIVATE flushproof::front flushproof::support fmt::fmt)
