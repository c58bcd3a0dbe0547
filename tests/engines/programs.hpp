// Small concurrent C programs, made from a seed.
#pragma once

#include <cstdint>
#include <string>

namespace flushproof::test {

struct Style {
  /// Few statements and few covers, so that Z3 can often cover every interleaving.
  bool is_short = false;
  /// Some shootdowns are arm64's.
  bool broadcasts = false;
};

/// Compiling costs more than searching, so one scenario holds `count` programs. Its variable
/// `which` says which of them runs.
std::string generate_programs(std::uint64_t seed, unsigned count, const Style& style = {});

}  // namespace flushproof::test
