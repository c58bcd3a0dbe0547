// Small concurrent C programs, made from a seed.
#pragma once

#include <cstdint>
#include <string>

namespace flushproof::test {

/// Compiling costs more than searching, so one scenario holds `count` programs. Its variable
/// `which` says which of them runs.
std::string generate_programs(std::uint64_t seed, unsigned count);

}  // namespace flushproof::test
