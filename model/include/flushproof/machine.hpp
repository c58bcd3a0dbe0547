// The whole specification: include this, make a Machine, and apply operations to it.
#pragma once

#include <variant>

#include "flushproof/core/hart.hpp"
#include "flushproof/core/state.hpp"
#include "flushproof/domain/print.hpp"
#include "flushproof/memory/access.hpp"
#include "flushproof/memory/reorder.hpp"
#include "flushproof/mmu/pages.hpp"
#include "flushproof/op.hpp"
#include "flushproof/property/hazard.hpp"
#include "flushproof/property/promise.hpp"
#include "flushproof/shootdown/calls.hpp"
#include "flushproof/shootdown/flush.hpp"
#include "flushproof/shootdown/rcu.hpp"

namespace flushproof {

/// `cpu` performs `operation`. Only what the operation itself does wrong is reported.
template <Domain D>
Effect<D> perform(Machine<D>& machine, Cpu cpu, const std::type_identity_t<Op<D>>& operation,
                  const Issue& issue = {}) {
  if (cpu >= machine.cpus()) throw Refusal("the machine has no such CPU");
  const auto carry_out = [&](const auto& which) {
    if constexpr (std::same_as<D, Concrete>) {
      if (!machine.backlogs.empty()) return ReorderingHart{machine, cpu, issue}(which);
    }
    return execute_as(machine, cpu, issue.task.value_or(cpu), which);
  };
  return std::visit(carry_out, operation);
}

// An object, so that a call with a std::variant can't find std::apply instead.
struct Apply {
  template <Domain D>
  Effect<D> operator()(Machine<D>& machine, Cpu cpu, const std::type_identity_t<Op<D>>& operation,
                       const Issue& issue = {}) const {
    Effect<D> effect = perform(machine, cpu, operation, issue);
    for (Cpu each = 0; each < machine.cpus(); ++each) report_hazards(machine, each, effect);
    return effect;
  }
};

/// `apply(machine, cpu, operation)`: `cpu` performs it, and then every CPU is checked.
inline constexpr Apply apply{};

}  // namespace flushproof
