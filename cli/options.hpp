// What the user asked for, checked and typed.
#pragma once

#include <flushproof/assumptions.hpp>
#include <flushproof/outcome.hpp>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "front/sources.hpp"

namespace flushproof::cli {

/// Each option's values in the order given, by its name, such as "--cpus".
using Given = std::map<std::string, std::vector<std::string>>;

struct Expectation {
  Verdict verdict = Verdict::holds;
  std::optional<Violation> kind{};
};

/// What is unset has its default.
struct Options {
  front::Flags flags;
  std::optional<Arch> arch;
  std::optional<MemoryModel> memory;
  std::optional<std::vector<Cpu>> cores;
  std::map<Assumption, bool> assumed;
  std::optional<Engine> engine;
  std::optional<std::uint64_t> seed;
  std::optional<std::uint64_t> runs;
  std::optional<std::uint64_t> unwind;
  std::optional<unsigned> rounds;
  std::optional<std::string> smt2;
  std::optional<std::uint64_t> jobs;
  std::optional<double> timeout;
  std::optional<std::uint64_t> max_memory;
  std::optional<Expectation> expect;
  bool reduce = true;
  Strategy strategy = Strategy::automatic;
};

/// Lays `given` over `options`. Throws Refusal, naming the option and its value.
Options override_with(Options options, const Given& given);

front::Target target_of(const std::string& name, const Given& given);

/// "fix.diff", or "standard input".
std::string patch_name(const front::Target& target);

/// The arguments that decide a check's result, as `check` takes them.
std::vector<std::string> to_arguments(const std::string& target, const Given& given);

}  // namespace flushproof::cli
