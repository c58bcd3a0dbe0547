// Which words another CPU could find to be late, learned from whole states. Code that fills in an
// object and then publishes it makes many stores that others read, but never while they are under
// way. Those are *hidden*, and their order makes no difference: k of them are k + 1 states, and not
// 2^k windows with k! pasts.
//
// Each answer of "yes" is a claim about all runs, as in Privacy. A search drains hidden stores as
// late as they can be, so one that ends with no claim broken has lost nothing.
#pragma once

#include "run/reduction/claims.hpp"
#include "run/state/state.hpp"
#include "run/state/word_map.hpp"

namespace flushproof::props {

class Exposure {
 public:
  /// `cpu` is about to carry out `statement`, or waits to.
  /// Gives the bytes that it names.
  std::optional<Extent> note(const State& state, Cpu cpu, const Statement& statement);
  /// The part of that which depends on the other CPUs.
  void note_for_others(const State& state, Cpu cpu, const Extent& at);
  bool is_hidden(const Buffered& item);

  Claims& claims() { return claims_; }
  void withdraw_claims();

  friend bool operator==(const Exposure&, const Exposure&) = default;

 private:
  enum class Known : std::uint8_t { nothing, hidden, exposed };

  void expose(const Extent& at);

  WordMap<Known> words_;
  Claims claims_;
};

}  // namespace flushproof::props
