# Users link the engines as this one library, so run/ and search/ add their files to it.
flushproof_library(props)
target_link_libraries(flushproof_props PUBLIC rapidcheck Threads::Threads)
flushproof_unit(flushproof_props random.cpp visits.cpp)
flushproof_unit(flushproof_props sample.cpp)
