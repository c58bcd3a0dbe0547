add_library(flushproof_model INTERFACE)
add_library(flushproof::model ALIAS flushproof_model)
target_include_directories(flushproof_model INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(flushproof_model INTERFACE Boost::headers)
target_compile_features(flushproof_model INTERFACE cxx_std_20)
