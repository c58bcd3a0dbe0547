#pragma once

#include "cli/parse.hpp"

namespace flushproof::cli {

/// All that comes from `path`, if that is a pipe or standard input. Throws Refusal, naming `role`.
std::optional<std::string> read_if_piped(const std::string& role, const std::string& path,
                                         std::optional<double> timeout);

/// A patch on standard input or in a pipe can be read only once, so this puts its text among the
/// options. From there it also reaches a stored result, which can then be replayed.
Invocation with_piped_patch(Invocation invocation);

}  // namespace flushproof::cli
