#pragma once

#include <cstdint>
#include <flushproof/core/platform.hpp>
#include <optional>

#include "ir/program.hpp"

namespace flushproof::props {

class Profile;

/// A program on a machine. Both must outlive whatever is made from it.
struct System {
  const Program* program = nullptr;
  Platform<> platform{};
  /// How often in a row one fp_repeat() may say yes.
  std::optional<std::uint64_t> unwind{};
  /// If set, it is told what the runs do.
  Profile* profile = nullptr;
};

}  // namespace flushproof::props
