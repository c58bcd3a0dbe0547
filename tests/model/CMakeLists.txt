# Parsing the headers costs more than any one test file, so files are compiled in groups. Names in
# their anonymous namespaces must differ within a group.
set(rule_tests buffer_test.cpp icache_test.cpp invalidation_test.cpp memory_test.cpp
               promise_test.cpp reflect_test.cpp requests_test.cpp translation_test.cpp)
set(property_tests footprint_test.cpp random.cpp reference_test.cpp values_test.cpp)
if(FLUSHPROOF_FRONT)
  set(z3_tests z3_test.cpp)
endif()

flushproof_test(model_test rig.cpp ${rule_tests} ${property_tests} ${z3_tests})
target_link_libraries(model_test PRIVATE $<TARGET_NAME_IF_EXISTS:flushproof::solver>)

# -DCMAKE_UNITY_BUILD=OFF gives every file its own entry in compile_commands.json, for clang-tidy.
if(NOT DEFINED CMAKE_UNITY_BUILD)
  set_target_properties(model_test PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  foreach(group rule_tests property_tests z3_tests)
    set_source_files_properties(${${group}} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endif()

flushproof_test(standalone_example
                ${CMAKE_CURRENT_SOURCE_DIR}/../../examples/standalone/shootdown_example.cpp)
