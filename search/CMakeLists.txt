flushproof_unit(flushproof_props
  explicit/breadth_first.cpp explicit/reliance.cpp explicit/search.cpp explicit/team.cpp
  explicit/turns.cpp explicit/visited.cpp explicit/widest.cpp search.cpp)
flushproof_unit(flushproof_props
  diagram/layout.cpp diagram/ownership_guess.cpp diagram/reach.cpp diagram/relations.cpp)
flushproof_unit(flushproof_props diagram/forest.cpp diagram/saturation.cpp diagram/tracer.cpp)
flushproof_unit(flushproof_props diagram/inspector.cpp diagram/search.cpp)
