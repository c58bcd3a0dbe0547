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
  search/breadth_first.cpp
  search/classifier.cpp
  search/confirm.cpp
  search/demand.cpp
  search/exhaustive.cpp
  search/explorer.cpp
  search/minimise.cpp
  search/privacy.cpp
  search/random.cpp
  search/sample.cpp
  search/state.cpp
  search/team.cpp
  search/visited.cpp)
target_link_libraries(flushproof_props PUBLIC rapidcheck Threads::Threads)

# Two units, so that two cores can build them.
set(diagram
  diagram/forest.cpp
  diagram/inspector.cpp
  diagram/layout.cpp
  diagram/ownership.cpp
  diagram/reach.cpp
  diagram/relations.cpp
  diagram/saturation.cpp
  diagram/search.cpp
  diagram/tracer.cpp)
get_target_property(rest flushproof_props SOURCES)
set_source_files_properties(${rest} PROPERTIES UNITY_GROUP search)
set_source_files_properties(${diagram} PROPERTIES UNITY_GROUP diagram)
target_sources(flushproof_props PRIVATE ${diagram})
set_target_properties(flushproof_props PROPERTIES UNITY_BUILD_MODE GROUP)
