flushproof_library(cli -O0
  commands.cpp
  explain.cpp
  job.cpp
  litmus.cpp
  main_job.cpp
  mutate.cpp
  options.cpp
  output.cpp
  parse.cpp
  piped.cpp
  review.cpp
  review_code.cpp
  review_hunks.cpp
  review_version.cpp
  terminal.cpp)
target_link_libraries(flushproof_cli
  PUBLIC flushproof::props flushproof::solver flushproof::report
  PRIVATE flushproof::front CLI11::CLI11 fmt::fmt)
target_compile_definitions(flushproof_cli PRIVATE FLUSHPROOF_VERSION="${PROJECT_VERSION}")

add_executable(flushproof main.cpp)
add_executable(flushproof::flushproof ALIAS flushproof)
target_link_libraries(flushproof PRIVATE flushproof::cli)
set_target_properties(flushproof PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
