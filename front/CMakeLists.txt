flushproof_library(front)
flushproof_unit(flushproof_front clang/compiler.cpp project.cpp protocols.cpp workspace.cpp)
flushproof_unit(flushproof_front
  litmus/assembly.cpp litmus/lower.cpp litmus/parser.cpp litmus/scanner.cpp)
flushproof_unit(flushproof_front
  lower/calls.cpp lower/function.cpp lower/memory.cpp lower/module.cpp lower/types.cpp)
flushproof_unit(flushproof_front
  passes/escape.cpp passes/liveness.cpp passes/mutation.cpp passes/reach.cpp)
flushproof_unit(flushproof_front patch/diff.cpp patch/mail.cpp patch/outline.cpp patch/patch.cpp)
flushproof_unit(flushproof_front tree/headers.cpp tree/missing.cpp tree/slice.cpp tree/syntax.cpp)
target_include_directories(flushproof_front SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
target_link_libraries(flushproof_front PUBLIC flushproof::support PRIVATE LLVM ${FLUSHPROOF_LIBCLANG})
file(REAL_PATH ${PROJECT_SOURCE_DIR} checkout)
file(RELATIVE_PATH installed_data
  ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_DATADIR}/flushproof)
target_compile_definitions(flushproof_front PRIVATE
  FLUSHPROOF_CLANG="${FLUSHPROOF_CLANG}"
  FLUSHPROOF_CLANG_INCLUDE="${FLUSHPROOF_CLANG_RESOURCES}/include"
  FLUSHPROOF_BUILD_FOLDER="${PROJECT_BINARY_DIR}"
  FLUSHPROOF_CHECKOUT="${checkout}"
  FLUSHPROOF_INSTALLED_DATA="${installed_data}")
