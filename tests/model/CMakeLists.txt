flushproof_test(model_test)
flushproof_unit(model_test rig.cpp)
flushproof_unit(model_test buffer_test.cpp icache_test.cpp invalidation_test.cpp memory_test.cpp
  promise_test.cpp reflect_test.cpp requests_test.cpp translation_test.cpp)
flushproof_unit(model_test footprint_test.cpp random.cpp reference_test.cpp values_test.cpp)
if(FLUSHPROOF_FRONT)
  flushproof_unit(model_test z3_test.cpp)
  target_link_libraries(model_test PRIVATE flushproof::solver)
endif()

flushproof_test(standalone_example ${PROJECT_SOURCE_DIR}/examples/standalone/shootdown_example.cpp)

# The file compiles as it is, so only the missing traits can be what the tests see fail.
add_library(with_traits OBJECT without_traits.cpp)
target_link_libraries(with_traits PRIVATE flushproof::model)
foreach(missing ONE_MISSING ALL_MISSING)
  add_library(traits_${missing} OBJECT EXCLUDE_FROM_ALL without_traits.cpp)
  target_link_libraries(traits_${missing} PRIVATE flushproof::model)
  target_compile_definitions(traits_${missing} PRIVATE ${missing})
  set_target_properties(traits_${missing} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  add_test(NAME Traits.DoNotCompileWith_${missing}
    COMMAND ${CMAKE_COMMAND} --build ${PROJECT_BINARY_DIR} --target traits_${missing})
  set_tests_properties(Traits.DoNotCompileWith_${missing} PROPERTIES
    PASS_REGULAR_EXPRESSION "without_traits.cpp:[0-9:]+ error" RESOURCE_LOCK build_folder)
endforeach()
