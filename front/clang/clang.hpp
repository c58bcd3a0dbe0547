// One run of clang.
#pragma once

#include <flushproof/core/architecture.hpp>
#include <flushproof/domain/domain.hpp>

#include "front/workspace.hpp"

namespace flushproof::front {

/// Changes when clang does.
std::string clang_identity();

/// For C that has no build system of its own.
std::vector<std::string> plain_flags(Arch arch);
/// For a scenario: our headers, the number of CPUs, and the user's -D and -I.
std::vector<std::string> scenario_flags(Cpu cpus, const Flags& flags);
/// For a scenario too: they make it an error to override one of its -D.
std::vector<std::string> flags_to_keep(Workspace& workspace,
                                       const std::vector<std::string>& defines);

/// For bitcode. No LLVM pass runs, as some invent accesses and others merge them.
std::vector<std::string> bitcode_flags();

/// Compiles `unit` as the workspace has it, and gives the files that were read. Throws Refusal.
std::vector<fs::path> run_clang(Workspace& workspace, std::vector<std::string> flags,
                                const fs::path& unit, const fs::path& output);

}  // namespace flushproof::front
