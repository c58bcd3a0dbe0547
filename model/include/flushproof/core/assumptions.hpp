// Beliefs about hardware that no architecture promises. Each is a Boolean of the domain, so a
// solver can leave it open.
#pragma once

#include <algorithm>
#include <array>
#include <bitset>
#include <cstdint>
#include <optional>
#include <string_view>

#include "flushproof/core/architecture.hpp"
#include "flushproof/domain/domain.hpp"

namespace flushproof {

enum class Assumption : std::uint8_t {
  smt_shared_tlb,
  smt_shared_hits,
  coherent_icache,
  fence_i_orders_data,
  firmware_call_is_fence,
  firmware_fence_waits,
  walker_sets_flags,
  walker_leaves_flags,
  svvptc,
  tce,
  ttl,
  idc,
  bbml2,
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
  /// With it more can happen, and not less.
  bool allows_more = false;
  /// The one architecture that has this optional feature.
  std::optional<Arch> feature_of{};

  [[nodiscard]] constexpr bool applies_to(Arch arch) const {
    const bool is_of_flags = assumption == Assumption::walker_sets_flags ||
                             assumption == Assumption::walker_leaves_flags;
    return is_of_flags ? !architecture(arch).always_sets_flags : feature_of.value_or(arch) == arch;
  }
};

inline constexpr std::array known_assumptions{
    AssumptionInfo{Assumption::smt_shared_tlb, "smt-shared-tlb", false,
                   "an invalidation also reaches the core's other threads (R12)",
                   "SMT siblings share a TLB"},
    AssumptionInfo{Assumption::smt_shared_hits, "smt-shared-hits", false,
                   "a thread can use its siblings' TLB entries (R13)",
                   "SMT siblings can use each other's TLB entries", "", true},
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
    AssumptionInfo{Assumption::walker_sets_flags, "walker-sets-flags", false,
                   "no accessed or dirty bit faults: Svadu, arm64's HA and HD (R11)",
                   "the walker sets accessed and dirty bits"},
    AssumptionInfo{Assumption::walker_leaves_flags, "walker-leaves-flags", false,
                   "the walker sets no accessed or dirty bit: Svade (R11)",
                   "the walker sets no accessed or dirty bit"},
    AssumptionInfo{Assumption::svvptc, "svvptc", false,
                   "RISC-V: a cached invalid entry faults only once (R3)", "the hart has Svvptc",
                   "", false, Arch::riscv},
    AssumptionInfo{Assumption::tce, "tce", false,
                   "x86: INVLPG spares the links of other addresses (R5)", "TCE is on", "", true,
                   Arch::x86},
    AssumptionInfo{Assumption::ttl, "ttl", true, "arm64: a TLBI heeds its level hint (R5)",
                   "a TLBI heeds its level hint", "", true, Arch::arm64},
    AssumptionInfo{Assumption::idc, "idc", false, "arm64: new code needs no DC CVAU (R16)",
                   "the CPU has IDC", "", false, Arch::arm64},
    AssumptionInfo{Assumption::bbml2, "bbml2", false,
                   "arm64: a change of size needs no break-before-make (R9)",
                   "the CPU has BBM level 2, without aborts", "", false, Arch::arm64},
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
