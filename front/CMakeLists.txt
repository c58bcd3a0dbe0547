flushproof_library(front)
flushproof_unit(flushproof_front
  clang/clang.cpp clang/compile_commands.cpp clang/compiler.cpp defaults.cpp project.cpp protocols.cpp
  workspace.cpp)
flushproof_unit(flushproof_front
  litmus/lower.cpp litmus/parser.cpp litmus/scanner.cpp litmus/thread.cpp litmus/vmsa.cpp)
flushproof_unit(flushproof_front
  lower/assembly.cpp lower/builder.cpp lower/calls.cpp lower/function.cpp lower/host.cpp
  lower/memory.cpp)
flushproof_unit(flushproof_front
  lower/immediates.cpp lower/lifetime.cpp lower/module.cpp lower/symbols.cpp lower/types.cpp
  lower/variables.cpp)
flushproof_unit(flushproof_front isa/assembler.cpp isa/flow.cpp isa/instruction_set.cpp isa/tables.cpp)
flushproof_unit(flushproof_front
  isa/arm64.cpp isa/arm64_memory.cpp isa/arm64_system.cpp isa/riscv.cpp isa/x86.cpp isa/x86_operands.cpp
  isa/x86_system.cpp)
flushproof_unit(flushproof_front
  passes/counters.cpp passes/escape.cpp passes/liveness.cpp passes/loops.cpp passes/mutation.cpp
  passes/reach.cpp)
flushproof_unit(flushproof_front
  patch/commits.cpp patch/diff.cpp patch/files.cpp patch/mail.cpp patch/outline.cpp patch/patch.cpp)
flushproof_unit(flushproof_front
  kbuild/cache.cpp kbuild/commands.cpp kbuild/configuration.cpp kbuild/kconfig.cpp kbuild/tree.cpp)
flushproof_unit(flushproof_front kbuild/index.cpp kbuild/link.cpp kbuild/objects.cpp)
target_include_directories(flushproof_front SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
target_link_libraries(flushproof_front PUBLIC flushproof::support PRIVATE LLVM ZLIB::ZLIB)
file(REAL_PATH ${PROJECT_SOURCE_DIR} checkout)
file(RELATIVE_PATH installed_data
  ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_DATADIR}/flushproof)
target_compile_definitions(flushproof_front PRIVATE
  FLUSHPROOF_CLANG="${FLUSHPROOF_CLANG}"
  FLUSHPROOF_CLANG_INCLUDE="${FLUSHPROOF_CLANG_RESOURCES}/include"
  FLUSHPROOF_BUILD_FOLDER="${PROJECT_BINARY_DIR}"
  FLUSHPROOF_CHECKOUT="${checkout}"
  FLUSHPROOF_INSTALLED_DATA="${installed_data}")
