// The whole specification: include this, make a Machine, and apply operations to it.
#pragma once

#include <variant>

#include "hart.hpp"
#include "hazard.hpp"
#include "memory.hpp"
#include "op.hpp"
#include "ordering.hpp"
#include "pages.hpp"
#include "print.hpp"
#include "promise.hpp"
#include "shootdown.hpp"
#include "state.hpp"

namespace flushproof {

/// `cpu` performs `operation`. Only what the operation itself does wrong is reported.
template <Domain D>
Effect<D> perform(Machine<D>& machine, Cpu cpu, const std::type_identity_t<Op<D>>& operation,
                  const Issue& issue = {}) {
  if (cpu >= machine.cpus()) throw Refusal("the machine has no such CPU");
  const auto carry_out = [&](const auto& which) {
    if constexpr (std::same_as<D, Concrete>) {
      if (!machine.backlogs.empty()) return Issuer{machine, cpu, issue}(which);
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
