// What a transition has to do with the other CPUs, though it does not look at them.
#pragma once

#include <algorithm>
#include <flushproof/memory/cells.hpp>
#include <vector>

namespace flushproof::props {

struct Contact {
  Extent at{};
  /// To Contention, and else to Exposure.
  bool is_write = false;

  friend bool operator==(const Contact&, const Contact&) = default;
};

/// Those of one CPU's transitions from a state.
class Contacts {
 public:
  void add(const Contact& contact) {
    if (is_listing_ && std::ranges::count(all_, contact) == 0) all_.push_back(contact);
  }
  void begin_list() {
    all_.clear();
    is_listing_ = true;
  }
  const std::vector<Contact>& end_list() {
    is_listing_ = false;
    return all_;
  }

 private:
  std::vector<Contact> all_;
  bool is_listing_ = false;
};

}  // namespace flushproof::props
