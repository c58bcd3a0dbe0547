find_package(GTest REQUIRED CONFIG)
include(GoogleTest)

# Tests are built unoptimised, which is much the quicker way overall. The seed is fixed here, and
# a test binary run by hand takes a new one each time.
function(flushproof_test name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE flushproof::model GTest::gmock_main rapidcheck rapidcheck_gtest)
  target_compile_options(${name} PRIVATE -O0)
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
