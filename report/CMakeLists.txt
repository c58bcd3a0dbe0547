flushproof_library(report -O0
  findings.cpp
  json.cpp
  mutations.cpp
  text.cpp
  trace/describe.cpp
  trace/diagnose.cpp
  trace/layout.cpp
  trace/names.cpp
  trace/story.cpp
  words.cpp)
target_link_libraries(flushproof_report PRIVATE fmt::fmt nlohmann_json::nlohmann_json)
