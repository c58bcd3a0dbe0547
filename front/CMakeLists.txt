flushproof_library(front -O1
  analysis/escape.cpp
  analysis/liveness.cpp
  analysis/reach.cpp
  compiler.cpp
  litmus/assembly.cpp
  litmus/lower.cpp
  litmus/parser.cpp
  litmus/scanner.cpp
  lower/calls.cpp
  lower/function.cpp
  lower/memory.cpp
  lower/module.cpp
  lower/types.cpp
  mutation.cpp
  project.cpp
  protocols.cpp
  source/diff.cpp
  source/mail.cpp
  source/outline.cpp
  source/patch.cpp
  source/text.cpp
  source/workspace.cpp
  tree/headers.cpp
  tree/missing.cpp
  tree/slice.cpp
  tree/syntax.cpp)
target_include_directories(flushproof_front SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
target_link_libraries(flushproof_front PRIVATE LLVM ${FLUSHPROOF_LIBCLANG})
file(REAL_PATH ${PROJECT_SOURCE_DIR}/protocols protocols)
file(RELATIVE_PATH installed_protocols
  ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_DATADIR}/flushproof/protocols)
target_compile_definitions(flushproof_front PRIVATE
  FLUSHPROOF_CLANG="${FLUSHPROOF_CLANG}"
  FLUSHPROOF_CLANG_INCLUDE="${FLUSHPROOF_CLANG_RESOURCES}/include"
  FLUSHPROOF_BUILD_FOLDER="${PROJECT_BINARY_DIR}"
  FLUSHPROOF_CHECKOUT_PROTOCOLS="${protocols}"
  FLUSHPROOF_INSTALLED_PROTOCOLS="${installed_protocols}")
