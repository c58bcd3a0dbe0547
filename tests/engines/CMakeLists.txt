# These call the engines and the analyses as libraries.
add_library(test_programs STATIC)
flushproof_unit(test_programs
  programs.cpp publishing_programs.cpp racy_programs.cpp split_programs.cpp)
target_link_libraries(test_programs PUBLIC flushproof::analysis test_process GTest::gtest)
target_precompile_headers(test_programs REUSE_FROM test_headers)

flushproof_test(engine_test)
flushproof_unit(engine_test
  analysis_test.cpp properties_test.cpp reduction_test.cpp shortcuts_test.cpp
  strategies_test.cpp workers_test.cpp)
flushproof_unit(engine_test
  forest_test.cpp mending_test.cpp provenance_test.cpp saturation_test.cpp state_test.cpp
  visited_test.cpp)
target_link_libraries(engine_test PRIVATE test_programs flushproof::report flushproof::support)
