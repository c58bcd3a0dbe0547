// What becomes of the claims that a reduction makes about all runs.
//
// A wrong one has mostly only lost runs. Then a search need not begin again: it is enough to make
// those transitions anew that rested on it.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

namespace flushproof::props {

/// What a claim is about: a word, or a place in the code. To take two for one only costs time.
using Topic = std::uint64_t;

class Claims {
 public:
  /// The transition that is being made rests on one.
  void make(Topic topic) {
    if (is_listing_ && (made_.empty() || made_.back() != topic)) made_.push_back(topic);
  }
  void refute(Topic topic) { refuted_.push_back(topic); }
  /// Nothing that has been searched can be kept.
  void refute_all() { is_void_ = true; }
  void withdraw() { *this = {}; }

  [[nodiscard]] bool is_broken() const { return is_void_ || !refuted_.empty(); }
  [[nodiscard]] bool is_void() const { return is_void_; }
  std::vector<Topic> take_refuted() { return std::exchange(refuted_, {}); }

  void begin_list() {
    made_.clear();
    is_listing_ = true;
  }
  /// Those made since begin_list().
  const std::vector<Topic>& end_list() {
    is_listing_ = false;
    return made_;
  }

  friend bool operator==(const Claims& a, const Claims& b) {
    return a.is_void_ == b.is_void_ && a.refuted_ == b.refuted_;
  }

 private:
  std::vector<Topic> made_;
  std::vector<Topic> refuted_;
  bool is_listing_ = false;
  bool is_void_ = false;
};

}  // namespace flushproof::props
