// Which bits of memory a State keeps in a CPU's own part: its copy of some per-CPU variables, and
// its bit of some cpumasks.
#pragma once

#include <flushproof/core/address_map.hpp>
#include <flushproof/domain/alu.hpp>
#include <set>

namespace flushproof::props {

class Ownership {
 public:
  explicit Ownership(Cpu cpus) : cpus_(cpus) {}

  /// The address that stands for all copies of a per-CPU word. Any other word stands for itself.
  static constexpr Address base_of(Address word) {
    return in_stack(word) ? word : word % per_cpu_offset(0);
  }

  /// An aligned word that is not per-CPU is taken for a cpumask. False if it had owners already.
  bool add(Address word) { return owned_.insert(base_of(word)).second; }
  void remove(Address word) { owned_.erase(base_of(word)); }

  [[nodiscard]] Cpu cpus() const { return cpus_; }

  /// The bits of an aligned word that are some CPU's.
  [[nodiscard]] std::uint64_t owned_bits(Address word) const {
    if (!owned_.contains(base_of(word))) return 0;
    if (word == base_of(word)) return low_bits(cpus_);
    return word < per_cpu_offset(cpus_) ? every : 0;
  }

  [[nodiscard]] std::uint64_t bits_of(Address word, Cpu cpu) const {
    if (word == base_of(word)) return owned_bits(word) & (1UL << cpu);
    return word == base_of(word) + per_cpu_offset(cpu) ? owned_bits(word) : 0;
  }

 private:
  Cpu cpus_;
  std::set<Address> owned_;
};

}  // namespace flushproof::props
