// A violation in terms that outlast an edit of the source, and whether others account for it.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "ir/trace.hpp"

namespace flushproof {

/// A line of the source, or nothing if `function` is empty.
struct Place {
  std::string function{};
  /// Its tokens.
  std::string code{};
  /// How many lines before it in the function have the same.
  unsigned repeat = 0;
  /// These two are no part of what it is.
  std::string file{};
  unsigned line = 0;

  friend bool operator==(const Place& a, const Place& b) {
    return a.function == b.function && a.code == b.code && a.repeat == b.repeat;
  }
};

/// `later` has taken effect before `earlier`: it was early, or else that was late.
struct Overtaking {
  Place earlier{};
  Place later{};
  bool is_early = false;
};

struct Finding {
  Violation kind = Violation::none;
  std::string race{};
  /// As in a Symptom.
  Place cause{};
  Place effect{};
  std::vector<Overtaking> reordered{};
  /// Null for one that was read from a stored result.
  std::shared_ptr<const Counterexample> run{};

  /// Eight hexadecimal digits.
  [[nodiscard]] std::string id() const;
};

/// Whether a known finding's place is that of the one in question.
using SamePlace = std::function<bool(const Place& known, const Place& found)>;

/// Those of `found` that a program whose findings are all in `known` can't have. The others have
/// the kind and the ends of a known one. And either that needs no reordering, or they need one that
/// the search for `known` has had to rule out.
std::vector<Finding> beyond(std::span<const Finding> known, std::span<const Finding> found,
                            const SamePlace& is_same = std::equal_to<>{});

}  // namespace flushproof
