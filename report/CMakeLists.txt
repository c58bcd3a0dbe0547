flushproof_library(report -O0
  batch.cpp
  dependence.cpp
  findings.cpp
  html/check_page.cpp
  html/markup.cpp
  html/parts.cpp
  html/review_page.cpp
  html/state.cpp
  html/trace.cpp
  json.cpp
  mutations.cpp
  review.cpp
  review_json.cpp
  review_text.cpp
  text.cpp
  trace/buffering.cpp
  trace/describe.cpp
  trace/diagnose.cpp
  trace/layout.cpp
  trace/names.cpp
  trace/races.cpp
  trace/story.cpp
  words.cpp)
target_link_libraries(flushproof_report PRIVATE fmt::fmt nlohmann_json::nlohmann_json)
flushproof_embed(flushproof_report html/page.css html/page.js)
