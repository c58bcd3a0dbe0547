flushproof_library(props -O2
  budget.cpp
  run/primitives.cpp
  run/replay.cpp
  run/thread.cpp
  run/world.cpp
  search/confirm.cpp
  search/exhaustive.cpp
  search/explorer.cpp
  search/minimise.cpp
  search/privacy.cpp
  search/random.cpp
  search/state.cpp)
target_link_libraries(flushproof_props PUBLIC rapidcheck)
