// What may leave a CPU's window next.
#pragma once

#include <flushproof/memory/buffer.hpp>

namespace flushproof::props {

struct Drainable {
  std::size_t index = 0;
  /// Only the read of an atomic.
  bool in_part = false;
};

/// Each item that may leave, and then those that may in part.
inline std::vector<Drainable> drainables_in(const std::vector<Buffered>& window,
                                            const Platform<>& platform) {
  std::vector<Drainable> all;
  for (std::size_t index = 0; index < window.size(); ++index) {
    if (can_drain(window, index, platform.memory, platform.arch)) all.push_back({index});
  }
  for (std::size_t i = 0, whole = all.size(); i < whole; ++i) {
    if (can_split(window[all[i].index], platform.switches())) all.push_back({all[i].index, true});
  }
  return all;
}

}  // namespace flushproof::props
