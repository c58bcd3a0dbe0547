find_program(Z3_BINARY z3)

flushproof_test(solver_test)
flushproof_unit(solver_test
  agreement_test.cpp assumptions_test.cpp command_test.cpp schedules_test.cpp term_test.cpp)
target_link_libraries(solver_test PRIVATE test_command test_programs)
target_compile_definitions(solver_test PRIVATE Z3_BINARY="$<$<BOOL:${Z3_BINARY}>:${Z3_BINARY}>")
