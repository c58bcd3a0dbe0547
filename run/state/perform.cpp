// The model's operations and hazards on a State. Each result is remembered by the ids of the pieces
// in its footprint, so a change to one CPU costs the others nothing.
#include <cstring>
#include <flushproof/memory/cells.hpp>
#include <flushproof/property/hazard.hpp>

#include "run/state/state.hpp"

namespace flushproof::props {
namespace {

/// There was no hazard before an operation, so one can only be where something has changed.
enum class Recheck : std::uint8_t { no_cpu, own_cpu, all_cpus };

/// An Effect in a memo.
struct Remembered {
  std::uint32_t value_low = 0;
  std::uint32_t value_high = 0;
  Violation violation = Violation::none;
  bool blocked : 1 = false;
  bool overflow : 1 = false;
  bool bounded : 1 = false;
  bool unsettled : 1 = false;
  bool refuted : 1 = false;
  bool is_watched : 1 = false;
  Recheck recheck = Recheck::no_cpu;
};

/// In place of a hazard: a global entry may be foreign or not, by what the other MMUs hold.
constexpr Id ask_all_mmus = ~0U;

bool owns_some_of(const Ownership& ownership, Cpu cpu, const Extent& at) {
  return (ownership.bits_of(word_of(at.address), cpu) |
          ownership.bits_of(word_of(at.address + at.size - 1), cpu)) != 0;
}

Recheck recheck_after(const PieceIds& before, const PieceIds& after, Cpu cpu) {
  if (before.of(SharedPiece::tables) != after.of(SharedPiece::tables) ||
      !std::ranges::equal(before.of(Piece::mmu), after.of(Piece::mmu))) {
    return Recheck::all_cpus;
  }
  return before.of(Piece::hart, cpu) != after.of(Piece::hart, cpu) ? Recheck::own_cpu
                                                                   : Recheck::no_cpu;
}

}  // namespace

StateSpace::Dependence StateSpace::dependence_on(const Footprint& parts, const PieceIds& ids,
                                                 Cpu cpu) {
  Dependence dependence{++functions_, {}};
  const auto add_if = [&](bool touched, auto... piece) {
    if (!touched) return;
    dependence.places.push_back(static_cast<std::uint16_t>(ids.index(piece...)));
    dependence.pieces |= bit_for(ids.index(piece...));
  };
  add_if(parts.memory, SharedPiece::memory);
  add_if(parts.tables, SharedPiece::tables);
  const Platform<>& platform = system_->platform;
  const std::optional<Ownership>& ownership = assembler_.ownership();
  for (Cpu each = 0; each < ids.cpus(); ++each) {
    // To ask whether siblings really share would count as consulting that assumption.
    const bool is_sibling = platform.core_of(each) == platform.core_of(cpu);
    add_if(parts.harts.includes(each, cpu), Piece::hart, each);
    add_if((parts.requests | parts.broadcasts).includes(each, cpu), Piece::inbox, each);
    add_if(parts.mmus.includes(each, is_sibling ? each : cpu), Piece::mmu, each);
    add_if(parts.backlogs.includes(each, cpu), Piece::backlog, each);
    add_if(parts.memory && ownership &&
               (!parts.access || owns_some_of(*ownership, each, parts.access->at)),
           Piece::owned, each);
  }
  return dependence;
}

void StateSpace::work_out(const State& state, Cpu cpu, const Statement& statement,
                          const Dependence& dependence, Id* result) {
  static_assert(sizeof(Remembered) == effect_ids * sizeof(Id));
  Effect<> effect{};
  State next = state;
  PieceIds& after = next.ids_;
  assembler_.edit(after, [&](Machine<>& machine) {
    effect = perform_statement(*system_->program, machine, cpu, statement);
    if (!Uses::may_learn_from(statement)) return;
    const std::scoped_lock lock(store_->mutex);
    store_->uses.note(machine, cpu, statement);
  });
  const bool is_watched =
      !next.has_paging_and_requests_of(state) ||
      !std::ranges::equal(after.of(Piece::backlog), state.ids_.of(Piece::backlog));
  const Remembered remembered{static_cast<std::uint32_t>(effect.value),
                              static_cast<std::uint32_t>(effect.value >> 32),
                              effect.kind(),
                              effect.blocked,
                              effect.overflow,
                              effect.bounded,
                              effect.unsettled,
                              effect.refuted,
                              is_watched,
                              recheck_after(state.ids_, after, cpu)};
  std::memcpy(result, &remembered, sizeof remembered);
  result += effect_ids;
  for (const std::uint16_t place : dependence.places)
    *result++ = std::exchange(after.all()[place], state.ids_.all()[place]);
  if (after != state.ids_) throw std::logic_error("an operation went outside its footprint");
  budget_->poll();
}

Effect<> State::perform(Cpu cpu, const Statement& statement) {
  StateSpace& space = *space_;
  const Id performance = this->performance(cpu, statement);
  if (performance >= space.performed_on_.size()) space.performed_on_.resize(performance + 1);
  StateSpace::Dependence& dependence = space.performed_on_[performance];
  if (dependence.function == 0) {
    const auto* variant = space.last_variant_;
    dependence = space.dependence_on(variant != nullptr && variant->performance == performance
                                         ? variant->footprint
                                         : footprint(statement.op, platform().memory, context()),
                                     ids_, cpu);
  }
  space.seen_ |= dependence.pieces;
  const Id* result = space.performed_.get(
      dependence.function, dependence.places, ids_.all(),
      [&](Id* into) { space.work_out(*this, cpu, statement, dependence, into); });

  Remembered remembered;
  std::memcpy(static_cast<void*>(&remembered), result, sizeof remembered);
  result += StateSpace::effect_ids;
  for (const std::uint16_t place : dependence.places) ids_.all()[place] = *result++;
  Effect<> effect{join(remembered.value_high, remembered.value_low),
                  static_cast<std::uint64_t>(remembered.violation),
                  remembered.blocked,
                  remembered.overflow,
                  remembered.bounded,
                  remembered.unsettled,
                  remembered.refuted};

  if (remembered.is_watched && space.watcher_) space.watcher_(*this);
  const auto check = [&](Cpu which) {
    if (const Violation kind = hazard(which); kind != Violation::none) effect.report(kind, true);
  };
  if (remembered.recheck == Recheck::own_cpu) check(cpu);
  for (Cpu each = 0; remembered.recheck == Recheck::all_cpus && each < cpus(); ++each) check(each);
  return effect;
}

Violation State::hazard(Cpu cpu) const {
  StateSpace& space = *space_;
  const auto ask = [&](bool on_all_mmus) {
    auto& dependence = space.hazards_on_[cpu].at(on_all_mmus ? 1 : 0);
    if (dependence.function == 0) {
      dependence = space.dependence_on(
          {.tables = true, .harts = own_cpu, .mmus = on_all_mmus ? all_cpus : own_cpu}, ids_, cpu);
    }
    space.seen_ |= dependence.pieces;
    return *space.hazards_.get(dependence.function, dependence.places, ids_.all(), [&](Id* result) {
      const Machine<>& machine = space.assembler_.assemble(ids_);
      bool can_use_global = false;
      for_each_usable(machine, cpu, &Mmu<Concrete>::tlb,
                      [&](const Entry& entry, bool) { can_use_global |= entry.global(); });
      Effect<> effect{};
      if (on_all_mmus || !can_use_global) report_hazards(machine, cpu, effect);
      *result = on_all_mmus || !can_use_global ? static_cast<Id>(effect.violation) : ask_all_mmus;
    });
  };
  const Id kind = ask(false);
  return static_cast<Violation>(kind == ask_all_mmus ? ask(true) : kind);
}

}  // namespace flushproof::props
