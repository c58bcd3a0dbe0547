flushproof_library(solver -O1
  path.cpp
  prover.cpp
  rounds.cpp
  run.cpp
  sat.cpp
  steps.cpp
  survey.cpp
  term.cpp
  thread.cpp
  turns.cpp)
target_link_libraries(flushproof_solver PUBLIC PkgConfig::Z3 PRIVATE Threads::Threads)
