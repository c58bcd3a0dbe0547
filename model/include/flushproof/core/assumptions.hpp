// Beliefs about hardware that no architecture promises. Each is a Boolean of the domain, so a
// solver can leave it open.
#pragma once

#include <algorithm>
#include <array>
#include <bitset>
#include <cstdint>
#include <optional>
#include <string_view>

#include "flushproof/domain/domain.hpp"

namespace flushproof {

enum class Assumption : std::uint8_t {
  smt_shared_tlb,
  smt_shared_hits,
  coherent_icache,
  fence_i_orders_data,
  firmware_call_is_fence,
  firmware_fence_waits,
};

struct AssumptionInfo {
  Assumption assumption;
  std::string_view name;
  bool by_default;
  std::string_view help;
  /// As a clause.
  std::string_view claim;
  /// The specification that does not promise it, if that is not the architecture's.
  std::string_view left_open_by{};
};

inline constexpr std::array known_assumptions{
    AssumptionInfo{Assumption::smt_shared_tlb, "smt-shared-tlb", false,
                   "an invalidation also reaches the core's other threads (R12)",
                   "SMT siblings share a TLB"},
    AssumptionInfo{Assumption::smt_shared_hits, "smt-shared-hits", false,
                   "a thread can use its siblings' TLB entries (R13)",
                   "SMT siblings can use each other's TLB entries"},
    AssumptionInfo{Assumption::coherent_icache, "coherent-icache", false,
                   "an instruction fetch always sees memory (R14)", "the icache is coherent"},
    AssumptionInfo{Assumption::fence_i_orders_data, "fence-i-orders-data", false,
                   "fence.i is a full barrier too (R15)", "fence.i orders data"},
    AssumptionInfo{Assumption::firmware_call_is_fence, "firmware-call-is-fence", false,
                   "a firmware call orders the caller's stores (R19)",
                   "a firmware call is a barrier", "SBI"},
    AssumptionInfo{Assumption::firmware_fence_waits, "firmware-fence-waits", true,
                   "a firmware call returns once all targets ran it (R20)",
                   "a firmware call waits for its targets", "SBI"},
};

static_assert(std::ranges::all_of(known_assumptions,
                                  [](const AssumptionInfo& known) {
                                    return &known == &known_assumptions.at(static_cast<std::size_t>(
                                                         known.assumption));
                                  }),
              "the rows are in the order of the enum");

constexpr const AssumptionInfo& about(Assumption assumption) {
  return known_assumptions.at(static_cast<std::size_t>(assumption));
}

constexpr std::string_view name(Assumption assumption) { return about(assumption).name; }

constexpr std::optional<Assumption> find_assumption(std::string_view wanted) {
  for (const auto& known : known_assumptions) {
    if (known.name == wanted) return known.assumption;
  }
  return std::nullopt;
}

/// A bit per assumption.
using Consulted = std::bitset<known_assumptions.size()>;

template <Domain D>
class Assumptions {
 public:
  Assumptions() {
    for (const auto& known : known_assumptions) (*this)[known.assumption] = known.by_default;
  }

  Bool<D>& operator[](Assumption which) { return values_.at(static_cast<std::size_t>(which)); }
  const Bool<D>& operator[](Assumption which) const {
    return values_.at(static_cast<std::size_t>(which));
  }

 private:
  std::array<Bool<D>, known_assumptions.size()> values_{};
};

}  // namespace flushproof
