# These call the engines as a library. They are compiled as one unit, so names in their anonymous
# namespaces must differ.
flushproof_test(engine_test properties_test.cpp programs.cpp racy_programs.cpp reduction_test.cpp
  workers_test.cpp
  split_programs.cpp strategies_test.cpp)
target_link_libraries(engine_test PRIVATE flushproof::cli test_process)
set_target_properties(engine_test PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
