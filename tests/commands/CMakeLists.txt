# These run the binary.
flushproof_test(command_test)
flushproof_unit(command_test
  batch_test.cpp
  explain_test.cpp
  files_test.cpp
  findings_test.cpp
  known_bugs_test.cpp
  html_test.cpp
  jobs_test.cpp
  limits_test.cpp
  litmus_models_test.cpp
  litmus_test.cpp
  litmus_vmsa_test.cpp
  manual_test.cpp
  mutate_test.cpp
  options_test.cpp
  patch_test.cpp
  protocols_test.cpp
  races_test.cpp
  repair_test.cpp
  replay_test.cpp
  review/costs_test.cpp
  review/hunks_test.cpp
  review/mail_test.cpp
  review/verdicts_test.cpp
  strategy_test.cpp
  trees/building_test.cpp
  trees/linking_test.cpp)
flushproof_unit(command_test
  scenarios/accesses_test.cpp
  scenarios/assembly_test.cpp
  scenarios/buffered_caches_test.cpp
  scenarios/covers_test.cpp
  scenarios/deadlock_test.cpp
  scenarios/expressions_test.cpp
  scenarios/hardware_test.cpp
  scenarios/instructions_test.cpp
  scenarios/language_test.cpp
  scenarios/large_pages_test.cpp
  scenarios/moves_test.cpp
  scenarios/objects_test.cpp
  scenarios/ordering_test.cpp
  scenarios/other_kernels_test.cpp
  scenarios/promises_test.cpp
  scenarios/rcu_test.cpp
  scenarios/steps_test.cpp
  scenarios/symmetry_test.cpp
  scenarios/vocabulary_test.cpp)
target_link_libraries(command_test PRIVATE test_command)
target_compile_definitions(command_test PRIVATE
  FLUSHPROOF_EXAMPLES="${PROJECT_SOURCE_DIR}/examples"
  FLUSHPROOF_PROTOCOLS="${PROJECT_SOURCE_DIR}/protocols"
  HOST_C_COMPILER="${CMAKE_C_COMPILER}")
find_program(FLUSHPROOF_MPIRUN NAMES mpirun.openmpi mpirun)
if(mpi_library)
  target_compile_definitions(command_test PRIVATE HAS_MPI)
endif()
if(mpi_library AND FLUSHPROOF_MPIRUN)
  target_compile_definitions(command_test PRIVATE MPIRUN="${FLUSHPROOF_MPIRUN}")
endif()
