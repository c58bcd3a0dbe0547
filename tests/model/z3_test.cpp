// The same rules over Z3 terms.
#include <boost/hana/at.hpp>
#include <boost/hana/length.hpp>
#include <boost/hana/range.hpp>
#include <flushproof/machine.hpp>

#include "random.hpp"
#include "solver/sat.hpp"

namespace flushproof::test {
namespace {

using solver::Bits;
using solver::Model;
using solver::Symbolic;
using solver::Terms;
using solver::Truth;

bool is_valid(const Truth& claim) { return !solver::satisfy({!claim}); }

/// Makes `plain` what `terms` comes to under `valuation`.
template <class Terms, class Plain>
void substitute(const Model& valuation, const Terms& terms, Plain& plain) {
  namespace hana = boost::hana;
  if constexpr (Record<Terms>) {
    const auto from = hana::accessors<Terms>();
    const auto to = hana::accessors<Plain>();
    hana::for_each(hana::make_range(hana::size_c<0>, hana::length(from)), [&](auto i) {
      substitute(valuation, hana::second(from[i])(terms), hana::second(to[i])(plain));
    });
  } else if constexpr (IsTable<Terms>) {
    plain = {};
    for (const auto& [key, value] : terms) plain.set(key, valuation(value));
  } else if constexpr (std::ranges::range<Terms>) {
    for (std::size_t i = 0; i < terms.size(); ++i) substitute(valuation, terms[i], plain.at(i));
  } else {
    plain = valuation(terms);
  }
}

/// Like `plain` at its start, but with every assumption left open.
Machine<Symbolic> open_machine(const Platform<>& plain) {
  Platform<Symbolic> platform{.arch = plain.arch,
                              .cores = plain.cores,
                              .levels = plain.levels,
                              .variables = plain.variables};
  for (const auto& known : known_assumptions) {
    platform.assumed[known.assumption] = Truth::free(std::string{known.name});
  }
  return Machine<Symbolic>{platform};
}

RC_GTEST_PROP(Z3Rules, ComputeWhatThePlainAluDoes, ()) {
  const Terms terms;
  Dice dice{*numbers()};
  const unsigned bits = 8U << dice.below(4);
  const std::uint64_t a = *numbers() & low_bits(bits);
  const std::uint64_t b = dice.below(4) == 0 ? 0 : *numbers() & low_bits(bits);
  const Bits x = Bits::free("x");
  const Bits y = Bits::free("y");
  const Model valuation = solver::satisfy({x == Bits{a}, y == Bits{b}}).value();
  for (unsigned code = 0; code <= static_cast<unsigned>(Alu::sle); ++code) {
    const auto operation = static_cast<Alu>(code);
    RC_ASSERT(valuation(compute<Symbolic>(operation, x, y, bits)) ==
              compute<Concrete>(operation, a, b, bits));
  }
}

TEST(Z3Rules, FlushingOneSiblingIsViolatedExactlyWithoutASharedTlb) {
  const Terms terms;
  Machine<Symbolic> machine = open_machine({.arch = Arch::x86, .cores = {2}});
  const auto plain = [&](const Op<Symbolic>& operation) {
    return apply(machine, 0, operation).value.values().front();
  };
  const Address root = plain(op::AllocatePage{true});
  const Address slot = plain(op::Map{root, va, plain(op::AllocatePage{false}), read_write});
  for (const Cpu cpu : {0U, 1U}) {
    apply(machine, cpu, op::LoadRoot{root, 0, how::flush});
    apply(machine, cpu, op::EnterUser{root});
  }
  apply(machine, 0, op::Retire{root, va});
  apply(machine, 0, op::Store<Symbolic>{{slot, word_size}, Bits{0}, Order::relaxed});
  apply(machine, 0, op::FlushTlb{every, va, 0});
  const Bits violation = apply(machine, 0, op::Promise{root}).violation;

  const Bits stale{static_cast<std::uint64_t>(Violation::stale_tlb)};
  const Truth& shared = machine.assumes(Assumption::smt_shared_tlb);
  EXPECT_TRUE(is_valid(violation == ite(shared, Bits{0}, stale)));
  EXPECT_FALSE(is_valid(violation == Bits{0}));
  EXPECT_FALSE(is_valid(violation == stale));
}

struct GuardedMove {
  Cpu cpu;
  Op<> operation;
  Truth guard;
  Effect<Symbolic> effect;
};

/// Runs the script over terms, each move under a free guard or none.
std::vector<GuardedMove> run_guarded(Machine<Symbolic>& machine, Rig pilot, const Script& script) {
  std::vector<GuardedMove> moves;
  const auto run = [&](const std::pair<Cpu, Op<>>& move, const Truth& guard) {
    pilot.perform(move.first, move.second);
    Effect<Symbolic> effect{};  // only read where the guard holds
    when(machine, guard, [&] { effect = apply(machine, move.first, lift<Symbolic>(move.second)); });
    moves.push_back({move.first, move.second, guard, effect});
  };
  for (const auto& move : opening_moves()) run(move, true);
  for (const std::uint64_t number : script) {
    Dice dice{number};
    const Truth guard = dice.flip() ? Truth::free("g" + std::to_string(moves.size())) : true;
    run(random_move(pilot, dice), guard);
  }
  return moves;
}

RC_GTEST_PROP(Z3Rules, GiveThePlainMachineOnceGuardsAndAssumptionsAreSubstituted, ()) {
  const Terms terms;
  const Options options = random_options(Dice{*numbers()});
  const Rig start{options};
  Machine<Symbolic> machine = open_machine(start.machine.platform());
  const std::vector<GuardedMove> moves = run_guarded(machine, start, *scripts(30));

  for (int round = 0; round < 2; ++round) {
    Options chosen = random_options(Dice{*numbers()});
    chosen.arch = options.arch;
    Rig rig{chosen};
    std::vector<Truth> settings;
    const auto set = [&](const Truth& free, bool value) {
      settings.push_back(value ? free : !free);
    };
    for (const auto& known : known_assumptions) {
      set(machine.assumes(known.assumption), rig.machine.assumes(known.assumption));
    }
    Dice dice{*numbers()};
    for (const auto& move : moves) {
      if (!move.guard.is(true)) set(move.guard, dice.flip());
    }
    const Model valuation = solver::satisfy(settings).value();

    for (const auto& move : moves) {
      if (!valuation(move.guard)) continue;
      RC_LOG() << "CPU " << move.cpu << ": " << describe(move.operation) << '\n';
      Effect<> effect{};
      substitute(valuation, move.effect, effect);
      RC_ASSERT(differences(rig.apply(move.cpu, move.operation), effect) == Lines{});
    }
    Machine<> state = start.machine;
    substitute(valuation, machine, state);
    RC_ASSERT(differences(rig.machine, state) == Lines{});
  }
}

}  // namespace
}  // namespace flushproof::test
