flushproof_library(request)
flushproof_unit(flushproof_request parser.cpp)
flushproof_unit(flushproof_request request.cpp words.cpp)
target_link_libraries(flushproof_request PRIVATE CLI11::CLI11 fmt::fmt)
