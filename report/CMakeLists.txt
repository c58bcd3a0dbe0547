flushproof_library(report)
flushproof_unit(flushproof_report assumptions.cpp dependence.cpp findings.cpp mutations.cpp
  scope.cpp text.cpp vacuity.cpp verdicts.cpp words.cpp)
flushproof_unit(flushproof_report reply.cpp review.cpp review_parts.cpp review_text.cpp)
flushproof_unit(flushproof_report batch.cpp findings_json.cpp json.cpp review_json.cpp)
flushproof_unit(flushproof_report
  html/check_page.cpp html/markup.cpp html/parts.cpp html/review_page.cpp html/state.cpp html/trace.cpp)
flushproof_unit(flushproof_report trace/describe.cpp trace/layout.cpp trace/names.cpp trace/pointees.cpp)
flushproof_unit(flushproof_report
  trace/buffering.cpp trace/diagnose.cpp trace/life.cpp trace/races.cpp trace/relevance.cpp
  trace/story.cpp)
target_link_libraries(flushproof_report
  PUBLIC flushproof::results PRIVATE fmt::fmt nlohmann_json::nlohmann_json)
flushproof_embed(flushproof_report html/page.css html/page.js)
