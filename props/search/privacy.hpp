// Which accesses no other context can race with, learned from the accesses seen so far.
#pragma once

#include <array>
#include <cstdint>
#include <flushproof/footprint.hpp>
#include <unordered_map>

namespace flushproof::props {

/// An answer of "private" is a claim about all runs. If a later access proves one wrong, the
/// search must start again. One that ends with no claim broken has seen every access, because the
/// first unseen access of any run comes after steps that were rightly fused.
class Privacy {
 public:
  /// Records the access too.
  bool is_private(Cpu cpu, const Hart<Concrete>& hart, const Access& access);

  [[nodiscard]] bool claim_broken() const { return claim_broken_; }
  /// Keeps the accesses seen.
  void withdraw_claims();

 private:
  enum Context : std::uint8_t { task, masked_task, ipi, firmware, contexts };
  /// A bit per CPU, by context, for reads and then for writes.
  using Users = std::array<std::array<std::uint64_t, contexts>, 2>;
  struct Cell {
    Users seen{};
    Users claimed{};
  };

  static bool has_rival(const Cell& cell, std::uint64_t cpu_bit, std::size_t context, bool writes);
  static bool any_claim_has_rival(const Cell& cell);
  bool use(Address key, Cpu cpu, Context context, bool writes);

  std::unordered_map<Address, Cell> cells_;
  bool claim_broken_ = false;
};

}  // namespace flushproof::props
