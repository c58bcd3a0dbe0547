add_library(test_process STATIC process.cpp)
target_include_directories(test_process PUBLIC ${PROJECT_SOURCE_DIR})

add_library(test_command STATIC command.cpp)
target_link_libraries(test_command PUBLIC test_process GTest::gtest nlohmann_json::nlohmann_json)
target_compile_definitions(test_command PUBLIC FLUSHPROOF_BINARY="$<TARGET_FILE:flushproof>")
add_dependencies(test_command flushproof)
