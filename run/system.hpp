#pragma once

#include <cstdint>
#include <flushproof/core/platform.hpp>
#include <optional>

#include "ir/trace.hpp"

namespace flushproof::props {

class Profile;
class Sharing;

/// A program on a machine. Both must outlive whatever is made from it.
struct System {
  const Program* program = nullptr;
  Platform<> platform{};
  /// How often in a row one fp_repeat() may say yes.
  std::optional<std::uint64_t> unwind{};
  /// If set, it is told what the runs do.
  Profile* profile = nullptr;
  /// For one race: where its runs begin, and which of its accesses are steps. The second may be
  /// null, and then all are.
  std::shared_ptr<const Start> start{};
  Sharing* sharing = nullptr;

  /// Whether a run may come to it.
  [[nodiscard]] bool uses(Primitive primitive) const;
};

}  // namespace flushproof::props
