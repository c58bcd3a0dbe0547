find_package(GTest REQUIRED CONFIG)
include(GoogleTest)

# The tests' own code is not optimised, which is much the quicker way overall. None of it is linked
# into the program.
add_compile_options(-O0)
flushproof_precompile(test_headers <gmock/gmock.h> <gtest/gtest.h> <rapidcheck/gtest.h> <filesystem>
  <flushproof/op.hpp>)
target_link_libraries(test_headers PRIVATE GTest::gmock rapidcheck rapidcheck_gtest)

# The seed is fixed here, and a test binary run by hand takes a new one each time.
function(flushproof_test name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE flushproof::model GTest::gmock_main rapidcheck rapidcheck_gtest)
  target_precompile_headers(${name} REUSE_FROM test_headers)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
    PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1" TIMEOUT 900)
endfunction()

add_subdirectory(model)
if(NOT FLUSHPROOF_FRONT)
  return()
endif()
add_subdirectory(docs)
add_subdirectory(support)
add_subdirectory(engines)
add_subdirectory(commands)
add_subdirectory(solver)
