// The values that a search tries for a read that it leaves in the window.
//
// Nothing that depends on a guess can take effect, so any one of them leads to all that the read
// could find. That one is its *probe*, and where it proves wrong, it teaches the right value. Each
// list that is given out is thus a claim, as in Privacy.
#pragma once

#include <flushproof/core/platform.hpp>
#include <map>
#include <optional>
#include <set>
#include <tuple>

#include "run/reduction/claims.hpp"

namespace flushproof::props {

class Guesses {
 public:
  /// One CPU's reads of one address, and the value that those had there as they were issued. With
  /// no such value, it stands for all of them.
  struct Read {
    Cpu cpu = 0;
    Address address = 0;
    std::optional<std::uint64_t> from{};

    friend auto operator<=>(const Read&, const Read&) = default;
  };

  /// If the read is new, `latest` becomes its probe.
  const std::set<std::uint64_t>& for_read(const Read& read, std::uint64_t latest);
  void note_found(const Read& read, std::uint64_t value);
  /// A read that finds one of the others' writes is likely to find all, so this spares mending.
  void note_write(Cpu cpu, Address address, std::uint64_t old, std::uint64_t value);

  Claims& claims() { return claims_; }
  void withdraw_claims();

  friend bool operator==(const Guesses&, const Guesses&) = default;

 private:
  struct Known {
    std::set<std::uint64_t> values;
    bool is_claimed = false;

    friend bool operator==(const Known&, const Known&) = default;
  };

  std::map<Read, Known> reads_;
  /// Where a guess has proved wrong. Elsewhere the probe alone is tried.
  std::set<std::pair<Cpu, Address>> overtaken_;
  /// By address: the old value, the new one, and who wrote it.
  std::map<Address, std::set<std::tuple<std::uint64_t, std::uint64_t, Cpu>>> writes_;
  Claims claims_;
};

}  // namespace flushproof::props
