// Which words another CPU could find to be late, learned from whole states. Code that fills in an
// object and then publishes it makes many stores that others read, but never while they are under
// way. Those are *hidden*, and their order makes no difference: k of them are k + 1 states, and not
// 2^k windows with k! pasts.
//
// Each answer of "yes" is a claim about all runs, as in Privacy. A search drains hidden stores as
// late as they can be, so one that ends with no claim broken has lost nothing.
#pragma once

#include "run/state/state.hpp"
#include "run/state/word_map.hpp"

namespace flushproof::props {

class Exposure {
 public:
  /// `cpu` is about to carry out `statement`, or waits to.
  void note(const State& state, Cpu cpu, const Statement& statement);
  bool is_hidden(const Buffered& item);

  [[nodiscard]] bool claim_broken() const { return claim_broken_; }
  void withdraw_claims();

  friend bool operator==(const Exposure&, const Exposure&) = default;

 private:
  enum class Known : std::uint8_t { nothing, hidden, exposed };

  WordMap<Known> words_;
  bool claim_broken_ = false;
};

}  // namespace flushproof::props
