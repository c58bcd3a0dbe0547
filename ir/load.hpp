// The machine that a run begins with.
#pragma once

#include <boost/hana/zip.hpp>
#include <flushproof/mmu/tlb.hpp>

#include "ir/trace.hpp"

namespace flushproof {

/// Copies a part of a plain machine into the same part of a machine of any domain.
template <class To, class From>
void lift_into(To& to, const From& from) {
  namespace hana = boost::hana;
  if constexpr (std::same_as<To, From>) {
    to = from;
  } else if constexpr (Record<To>) {
    hana::for_each(hana::zip(hana::accessors<To>(), hana::accessors<From>()), [&](auto both) {
      lift_into(hana::second(hana::at_c<0>(both))(to), hana::second(hana::at_c<1>(both))(from));
    });
  } else if constexpr (IsTable<To>) {
    for (const auto& [key, value] : from) to.set(key, typename To::Row::second_type{value});
  } else if constexpr (std::ranges::range<To>) {
    for (std::size_t i = 0; i < from.size(); ++i) lift_into(to.at(i), from[i]);
  } else {
    to = To{from};
  }
}

/// A machine with the program's variables in its memory, or else as set-up has left it.
/// `translates` is given if less is known to run than the program has.
template <Domain D>
Machine<D> load_program(const Program& program, Platform<D> platform, const Start* start = nullptr,
                        std::optional<bool> translates = {}) {
  const Primitives used = start != nullptr ? start->primitives : program.primitives();
  const auto uses = [&](Primitive it) { return used.test(static_cast<std::size_t>(it)); };
  platform.translates = translates.value_or(uses(Primitive::translate));
  platform.cleans_code = uses(Primitive::invalidate_code);
  for (const Variable& variable : program.variables) {
    if (!variable.is_constant && !variable.is_undefined)
      platform.variables.push_back(variable.extent);
  }
  Machine<D> machine{std::move(platform)};
  if (start == nullptr) {
    for (const auto& [word, value] : program.initial_values)
      (in_pool(word) ? machine.paging.pool.cells : machine.memory.cells).set(word, Word<D>{value});
    return machine;
  }
  lift_into(machine.memory, start->machine.memory);
  lift_into(machine.harts, start->machine.harts);
  lift_into(machine.paging, start->machine.paging);
  lift_into(machine.requests, start->machine.requests);
  if (machine.platform().translates) refill(machine);
  return machine;
}

}  // namespace flushproof
