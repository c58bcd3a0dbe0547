find_program(Z3_BINARY z3)

# These are compiled as one unit, so names in their anonymous namespaces must differ.
flushproof_test(solver_test
  ../engines/programs.cpp
  ../support/command.cpp
  agreement_test.cpp
  assumptions_test.cpp
  command_test.cpp
  schedules_test.cpp
  term_test.cpp)
target_link_libraries(solver_test PRIVATE flushproof::cli test_process nlohmann_json::nlohmann_json)
target_compile_definitions(solver_test PRIVATE
  FLUSHPROOF_BINARY="$<TARGET_FILE:flushproof>"
  Z3_BINARY="$<$<BOOL:${Z3_BINARY}>:${Z3_BINARY}>")
add_dependencies(solver_test flushproof)
set_target_properties(solver_test PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
