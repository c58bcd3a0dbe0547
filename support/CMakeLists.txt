flushproof_library(support)
flushproof_unit(flushproof_support base64.cpp inputs.cpp output_file.cpp process.cpp temporary.cpp
                text.cpp)
target_include_directories(flushproof_support SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
target_link_libraries(flushproof_support PRIVATE LLVM fmt::fmt)
