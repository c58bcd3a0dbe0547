flushproof_library(props -O2
  budget.cpp
  profile.cpp
  workers.cpp
  run/accounts.cpp
  run/migration.cpp
  run/packing.cpp
  run/primitives.cpp
  run/replay.cpp
  run/sources.cpp
  run/thread.cpp
  run/world.cpp
  search/classifier.cpp
  search/confirm.cpp
  search/demand.cpp
  search/exhaustive.cpp
  search/explorer.cpp
  search/minimise.cpp
  search/privacy.cpp
  search/random.cpp
  search/sample.cpp
  search/state.cpp)
target_link_libraries(flushproof_props PUBLIC rapidcheck Threads::Threads)
