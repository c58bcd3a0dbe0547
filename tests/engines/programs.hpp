// Small concurrent C programs, made from a seed.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "analysis/job.hpp"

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

/// The search fuses steps by what a scenario uses anywhere, so each has just one of these.
enum class Feature : std::uint8_t {
  accesses,
  locks,
  locks_and_handlers,
  requests,
  firmware,
  grace_periods,
  callbacks,
  spins,
  moves,
  caches
};

/// The same, for programs that are short of barriers.
std::string generate_racy_programs(std::uint64_t seed, unsigned count, Feature feature);

/// The same, for programs on 2 CPUs in which one hands an object to the other.
std::string generate_publishing_programs(std::uint64_t seed, unsigned count, bool has_handlers);

/// The same, for programs of cpumasks, per-CPU data and address spaces.
std::string generate_split_programs(std::uint64_t seed, unsigned count);

/// 0, unless --gtest_shuffle gives each repetition a seed, which --gtest_random_seed brings back.
/// The next nine numbers are free too.
std::uint64_t campaign_seed();

/// Compiles a scenario that includes <flushproof.h> and goes on with `body`.
analysis::Job compile(const std::string& body, const Options& options);

/// Compiles a generated scenario, and visits each of its programs, under `sc`.
void for_each_program(const std::string& source, const std::string& arch, const std::string& cpus,
                      const std::function<void(const props::System&)>& visit);

}  // namespace flushproof::test
