// What the user asked for, checked and typed.
#pragma once

#include <filesystem>
#include <flushproof/core/architecture.hpp>
#include <flushproof/core/assumptions.hpp>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "ir/outcome.hpp"
#include "request/target.hpp"

namespace flushproof {

struct Expectation {
  Verdict verdict = Verdict::holds;
  std::optional<Violation> kind{};
};

/// Stands for both SMT assumptions, as with arm64's CnP.
inline constexpr std::nullopt_t cnp = std::nullopt;

/// One --assume or --deny.
struct AssumptionSetting {
  /// Or `cnp`.
  std::optional<Assumption> which;
  bool value = true;

  [[nodiscard]] std::vector<Assumption> assumptions() const;
  [[nodiscard]] std::string_view name() const { return which ? flushproof::name(*which) : "cnp"; }
};

/// Values for some assumptions. The others may be anything.
using Condition = std::map<Assumption, bool>;

/// What is unset has its default.
struct Options {
  Flags flags{};
  std::optional<Arch> arch{};
  std::optional<MemoryModel> memory{};
  /// Each on a core of its own, unless `cores` says how many threads each core has.
  std::optional<Cpu> cpus{};
  std::optional<std::vector<Cpu>> cores{};
  /// A later one wins.
  std::vector<AssumptionSetting> assumptions{};
  /// A race's name, or some of its parts.
  std::optional<std::string> race{};
  /// The id of the one to show.
  std::optional<std::string> finding{};
  std::optional<Engine> engine{};
  std::optional<std::uint64_t> seed{};
  std::optional<std::uint64_t> runs{};
  std::optional<std::uint64_t> unwind{};
  std::optional<unsigned> rounds{};
  std::optional<Strategy> strategy{};
  bool reduce = true;
  std::optional<std::string> smt2{};
  std::optional<std::uint64_t> jobs{};
  std::optional<double> timeout{};
  std::optional<std::uint64_t> max_memory{};
  std::optional<Expectation> expect{};

  [[nodiscard]] Condition assumed() const;
};

struct Request {
  Target target{};
  Options options{};
};

/// What `top` sets replaces what `base` does. Lists are joined.
Options overlay(Options base, const Options& top);

/// The same, with its relative paths taken from `folder`.
Options with_paths_from(const std::filesystem::path& folder, Options options);

/// For others to run: a path that leads out of the current folder is cut to its last part, and for
/// the tree to ".".
Request without_local_paths(Request request);

/// "fix.diff", or "standard input".
std::string patch_name(const Target& target);

}  // namespace flushproof
