// What `mutate` has found.
#pragma once

#include "analysis/results/check.hpp"
#include "ir/removal.hpp"

namespace flushproof {

enum class Need : std::uint8_t { needed, unnoticed, never_ran, not_found, undecided };

inline constexpr std::array<std::string_view, 5> need_names{"needed", "unnoticed", "never-ran",
                                                            "not-found", "undecided"};

constexpr std::string_view name(Need need) { return need_names.at(static_cast<std::size_t>(need)); }

struct Mutant {
  Removal removal;
  /// The check without it.
  Result result{};
  /// Whether some run came to what was removed.
  bool ran = false;

  /// Only a complete search calls anything unnoticed, or says that it never ran.
  [[nodiscard]] Need need() const;
};

struct Mutations {
  Result base;
  /// One for a single caller follows the one for all.
  std::vector<Mutant> mutants{};

  /// If the check fails with nothing removed, a failing mutant shows nothing.
  [[nodiscard]] bool base_passes() const;
};

}  // namespace flushproof
