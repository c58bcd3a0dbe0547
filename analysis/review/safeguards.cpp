#include "analysis/review/safeguards.hpp"

#include <fmt/format.h>

#include <flushproof/memory/annotation.hpp>

#include "analysis/review/branches.hpp"
#include "front/passes/mutation.hpp"

namespace flushproof::analysis {
namespace {

bool is_ordering(Safeguard what) { return what <= Safeguard::ordering; }

/// Whether one kind could do the work of the other. A request is only ever for a flush.
bool may_replace(Safeguard lost, Safeguard other) {
  if (is_ordering(lost) || is_ordering(other)) return is_ordering(lost) && is_ordering(other);
  return lost == other || lost >= Safeguard::request || other >= Safeguard::request;
}

/// A bit for each thing that it does, so that one which has all of another's is at least as strong.
std::uint64_t strength_of(const front::Guard& guard, const Architecture& switches) {
  const Instruction& primitive = *guard.primitive;
  const auto constant = [&](std::size_t i) {
    const Operand& operand = primitive.operands[i];
    return operand.kind == Operand::Kind::constant ? std::optional(operand.value) : std::nullopt;
  };
  constexpr std::uint64_t acquire = 1U << 16;
  constexpr std::uint64_t release = 1U << 17;
  const auto of_barrier = [&](Barrier barrier) -> std::uint64_t {
    const auto [after_reads, after_writes] = sets_of(barrier, switches);
    return after_reads | (std::uint64_t{after_writes} << 8) |
           (barrier == Barrier::isb ? 1U << 18 : 0) |
           ((after_reads & counts::memory) == counts::memory ? acquire : 0) |
           ((after_reads & after_writes & counts::write) != 0 ? release : 0);
  };
  if (primitive.is(Primitive::flush_wait)) return of_barrier(Barrier::device_full) | 1U << 19;
  if (primitive.is(Primitive::order_invalidations)) return 1U << 20;
  if (primitive.is(Primitive::finish_flushes))
    return switches.has_dsb ? of_barrier(Barrier::device_full) : 1U << 21;
  if (primitive.is(Primitive::fence))
    return of_barrier(static_cast<Barrier>(constant(0).value_or(0)));
  if (guard.what == Safeguard::ordering) {
    const auto order = static_cast<Order>(constant(2).value_or(0));
    if (order == Order::full) return of_barrier(Barrier::full);
    return (acquires(order) ? acquire : 0) | (releases(order) ? release : 0);
  }
  if (primitive.is(Primitive::flush_tlb) || primitive.is(Primitive::invalidate)) {
    return (constant(0) == every ? 1U : 0U) | (constant(1) == every ? 2U : 0U) |
           (((constant(2).value_or(how::leaf) ^ how::leaf) & (how::leaf | how::broadcast)) << 2);
  }
  if (primitive.is(Primitive::clean_code)) return 1;
  if (primitive.is(Primitive::invalidate_code)) return constant(1).value_or(0);
  return primitive.is(Primitive::flush_icache) ? constant(0).value_or(0) : 0;
}

struct Protection {
  Safeguard what = Safeguard::barrier;
  std::uint64_t strength = 0;
  /// The changed line that leads to it, and its own.
  Location from{};
  Location where{};
};

/// What some of one side's instructions have run, through the calls that they make.
class Protections {
 public:
  Protections(const Version& own, const Architecture& switches,
              const std::function<bool(const Function&, std::size_t)>& is_wanted)
      : program_(own.program()), executed_(&own.executed()), switches_(&switches) {
    for (std::uint32_t function = 0; function < program_->functions.size(); ++function) {
      const Function& code = program_->functions[function];
      for (std::size_t pc = 0; pc < code.code.size(); ++pc) {
        if ((code.is_library && !code.is_from_tree) || !is_wanted(code, pc)) continue;
        seen_.clear();
        add(function, pc, code.code[pc].where);
      }
    }
  }

  [[nodiscard]] const std::vector<Protection>& all() const { return all_; }

 private:
  void add(std::uint32_t function, std::size_t pc, const Location& from) {
    const Instruction& instruction = program_->functions[function].code[pc];
    if ((*executed_)[function][pc] == 0) return;
    for (const front::Guard& guard : front::guards_of(*program_, switches_->arch, instruction)) {
      // The atomics of whatever is called are not what a patch is about.
      if (guard.what == Safeguard::ordering && instruction.where != from) continue;
      std::uint64_t strength = strength_of(guard, *switches_);
      // Whether a request is waited for is an argument.
      if (guard.what == Safeguard::wait) {
        const auto ones = std::ranges::count(instruction.operands, Operand::constant(1));
        strength = low_bits(static_cast<unsigned>(ones));
      }
      all_.push_back({guard.what, strength, from, instruction.where});
    }
    const bool is_direct = instruction.opcode == Opcode::call &&
                           instruction.operands[0].kind == Operand::Kind::constant;
    const auto callee = program_->function_at(is_direct ? instruction.operands[0].value : 0);
    if (!callee || program_->functions[*callee].is_library || !seen_.insert(*callee).second) return;
    for (std::size_t inner = 0; inner < program_->functions[*callee].code.size(); ++inner)
      add(*callee, inner, from);
  }

  const Program* program_;
  const props::Executed* executed_;
  const Architecture* switches_;
  std::set<std::uint32_t> seen_;
  std::vector<Protection> all_;
};

/// Those of `old` for which `now` has none that is as strong.
std::vector<Protection> unmatched(std::vector<Protection> old, std::vector<Protection> now) {
  const auto weight = [](const Protection& it) { return std::popcount(it.strength); };
  std::ranges::stable_sort(now, {}, weight);
  std::ranges::stable_sort(old, std::greater<>{}, weight);
  std::erase_if(old, [&](const Protection& lost) {
    const auto heir = std::ranges::find_if(now, [&](const Protection& it) {
      return (it.what == lost.what || (is_ordering(it.what) && is_ordering(lost.what))) &&
             (lost.strength & ~it.strength) == 0;
    });
    if (heir == now.end()) return false;
    now.erase(heir);
    return true;
  });
  return old;
}

/// Those on the lines of `own` that `other` has not.
std::vector<Protection> on_changed_lines(const Version& own, const Version& other,
                                         const Architecture& switches) {
  const std::set<Location> changed = differing_lines(*own.program(), *other.program());
  return Protections(own, switches,
                     [&](const Function& function, std::size_t pc) {
                       return changed.contains(function.code[pc].where);
                     })
      .all();
}

/// A line that loses a flush loses the barriers around it too, which then do not count.
std::map<Location, Safeguard> by_line(const std::vector<Protection>& protections) {
  std::map<Location, Safeguard> lines;
  const auto rank = [](Safeguard what) {
    return std::pair{!is_ordering(what), what < Safeguard::request};
  };
  for (const Protection& lost : protections) {
    Safeguard& what = lines.try_emplace(lost.from, lost.what).first->second;
    if (rank(lost.what) > rank(what)) what = lost.what;
  }
  return lines;
}

/// By the name of each function that ran: how many calls, up or down, lie between it and `start`.
std::map<std::string, unsigned> distances_from(const std::set<std::string>& start,
                                               const Version& version) {
  const Program& program = *version.program();
  std::multimap<std::string, std::string> neighbours;
  for (std::size_t f = 0; f < program.functions.size(); ++f) {
    const Function& function = program.functions[f];
    for (std::size_t pc = 0; pc < function.code.size() && !function.is_library; ++pc) {
      for (const Operand& operand : function.code[pc].operands) {
        const auto other =
            program.function_at(operand.kind == Operand::Kind::constant ? operand.value : 0);
        if (!other || version.executed()[f][pc] == 0) continue;
        neighbours.emplace(function.name, program.functions[*other].name);
        if (!program.functions[*other].is_library)
          neighbours.emplace(program.functions[*other].name, function.name);
      }
    }
  }
  std::map<std::string, unsigned> distances;
  std::deque<std::pair<std::string, unsigned>> pending;
  for (const std::string& name : start) pending.emplace_back(name, 0);
  for (; !pending.empty(); pending.pop_front()) {
    const auto [name, distance] = pending.front();
    if (!distances.emplace(name, distance).second) continue;
    for (auto [next, end] = neighbours.equal_range(name); next != end; ++next)
      pending.emplace_back(next->second, distance + 1);
  }
  return distances;
}

/// The lines that ran such an instruction.
std::set<Location> lines_running(const Version& version,
                                 const std::function<bool(const Instruction&)>& is_it) {
  std::set<Location> lines;
  const Program& program = *version.program();
  for (std::size_t f = 0; f < program.functions.size(); ++f) {
    const auto& code = program.functions[f].code;
    for (std::size_t pc = 0; pc < code.size(); ++pc) {
      if (version.executed()[f][pc] != 0 && is_it(code[pc])) lines.insert(code[pc].where);
    }
  }
  return lines;
}

/// Unset for a line that the patch has brought.
std::optional<Location> old_place_of(const Sides& sides, const Location& where) {
  const auto& files = sides.before().program()->files;
  const std::string& file = sides.after().program()->files[where.file];
  const auto line = sides.lines().across(file, where.line, false);
  const auto old_file = std::ranges::find(files, file);
  if (!line || old_file == files.end()) return std::nullopt;
  return Location{static_cast<std::uint32_t>(old_file - files.begin()), *line};
}

/// Removes what is left, the nearest first, until that is noticed with the patch and not without.
class SuccessorSearch {
 public:
  SuccessorSearch(const Sides& sides, const ProtocolReview& review, std::set<Location> replacements)
      : sides_(&sides),
        model_(sides.models() - 1),
        checked_(&review.comparisons.back()),
        arch_(checked_->after.result.platform.arch),
        replacements_(std::move(replacements)) {}

  void settle(Loss& loss) const {
    Program old = *sides_->before().program();
    Program now = *sides_->after().program();
    loss.is_blind = true;
    for (const Removal& removal : candidates_for(loss.what)) {
      const Program fewer = front::without(now, arch_, removal);
      const auto twin = twin_of(removal);
      const Program fewer_before = twin ? front::without(old, arch_, *twin) : old;
      const auto race = noticing_race(sides_->after(), fewer, sides_->differing(), loss);
      if (!race) {
        std::tie(old, now) = std::tie(fewer_before, fewer);
        continue;
      }
      Loss trial{.is_blind = true};
      const auto is_it = [&](const std::string& name) { return name == *race; };
      if (twin &&
          (noticing_race(sides_->before(), fewer_before, is_it, trial) || !trial.is_blind)) {
        loss.is_blind = loss.is_blind && trial.is_blind;
        continue;
      }
      loss.successor = {removal.what, now.describe(removal.where)};
      return;
    }
  }

 private:
  [[nodiscard]] std::vector<Removal> candidates_for(Safeguard lost) const {
    constexpr std::size_t most_tried = 12;
    const Version& after = sides_->after();
    const auto distances =
        distances_from(changed_functions(*sides_->before().program(), *after.program()), after);
    const std::set<Location> ran = lines_running(after, [](const Instruction&) { return true; });
    std::vector<Removal> all = front::removals_in(*after.program(), arch_, true);
    std::erase_if(all, [&](const Removal& it) {
      return !may_replace(lost, it.what) || !ran.contains(it.where) ||
             !distances.contains(it.function);
    });
    std::ranges::stable_sort(all, {}, [&](const Removal& it) {
      return std::pair{!replacements_.contains(it.where), distances.at(it.function)};
    });
    all.resize(std::min(all.size(), most_tried));
    return all;
  }

  /// The same before the patch, unless the patch has brought it.
  [[nodiscard]] std::optional<Removal> twin_of(Removal removal) const {
    const auto before = old_place_of(*sides_, removal.where);
    if (replacements_.contains(removal.where) || !before) return std::nullopt;
    removal.where = *before;
    return removal;
  }

  /// The race in which `mutant` has a finding that its side has not. Sets `loss.is_blind` false if
  /// that is left open.
  std::optional<std::string> noticing_race(Version& side, Program mutant, Racing::Filter wants,
                                           Loss& loss) const {
    constexpr std::uint64_t most_states = 300'000;
    const auto& known =
        (&side == &sides_->before() ? checked_->before : checked_->after).result.findings;
    Scope scope =
        known.empty() ? any_violation(std::move(wants)) : Scope{Depth::all, std::move(wants)};
    scope.cap = most_states;
    try {
      const Result result = side.job(model_).mutated(std::move(mutant)).check(scope);
      const std::vector<Finding> fresh = beyond(known, result.findings);
      if (!fresh.empty()) return fresh.front().race;
      if (result.outcome.stopped_by || result.outcome.findings_cut_by) loss.is_blind = false;
    } catch (const Refusal&) {
      loss.is_blind = false;  // only the mutant gets to what is not modelled
    }
    return std::nullopt;
  }

  const Sides* sides_;
  std::size_t model_;
  const Comparison* checked_;
  Arch arch_;
  /// What the patch's own lines lead to.
  std::set<Location> replacements_;
};

/// What is lost, and what the patched code has in its place.
struct Exchange {
  std::vector<Protection> lost;
  std::vector<Protection> gained;
};

/// What the patch puts behind a condition that is new or changed.
Exchange made_conditional(const Sides& sides, const Architecture& switches) {
  const auto gated = behind_changed_branches(*sides.before().program(), *sides.after().program(),
                                             sides.after().executed());
  const auto in_gated = [&](const Version& side, std::optional<bool> is_behind) {
    return Protections(side, switches,
                       [&](const Function& function, std::size_t pc) {
                         const auto found = gated.find(function.name);
                         return found != gated.end() &&
                                (!is_behind || found->second[pc] == *is_behind);
                       })
        .all();
  };
  Exchange exchange{unmatched(in_gated(sides.before(), {}), in_gated(sides.after(), false)),
                    in_gated(sides.after(), true)};
  // An access that is passed over takes its own ordering with it, and leaves nothing to order.
  std::erase_if(exchange.lost, [kept = sides.lines_in_step()](const Protection& it) {
    return it.what == Safeguard::ordering || kept.contains(it.from);
  });
  return exchange;
}

}  // namespace

std::vector<Loss> losses_of(const Sides& sides, const ProtocolReview& review,
                            const std::vector<Loss>& settled) {
  const Architecture& switches = review.comparisons.back().after.result.platform.switches();
  const auto now = on_changed_lines(sides.after(), sides.before(), switches);
  const Exchange removed{unmatched(on_changed_lines(sides.before(), sides.after(), switches), now),
                         now};
  std::vector<Loss> losses;
  const auto look_into = [&](const Exchange& exchange, bool is_conditional) {
    std::set<Location> replacements;
    for (const Protection& each : exchange.gained) replacements.insert(each.where);
    const SuccessorSearch search(sides, review, std::move(replacements));
    for (const auto& [line, what] : by_line(exchange.lost)) {
      Loss loss{.what = what,
                .where = sides.before().program()->describe(line),
                .is_conditional = is_conditional};
      const auto is_settled = [&](const Loss& it) {
        return it.where == loss.where && it.successor;
      };
      if (std::ranges::any_of(settled, is_settled) ||
          std::ranges::count(losses, loss.where, &Loss::where) > 0)
        continue;
      const auto alike = std::ranges::find_if(losses, [&](const Loss& it) {
        return it.what == loss.what && it.is_conditional == is_conditional;
      });
      if (alike == losses.end()) search.settle(loss);
      if (alike != losses.end())
        std::tie(loss.successor, loss.is_blind) = std::tie(alike->successor, alike->is_blind);
      losses.push_back(std::move(loss));
    }
  };
  look_into(removed, false);
  look_into(made_conditional(sides, switches), true);
  return losses;
}

std::vector<std::string> dropped_checks(const Sides& sides) {
  std::vector<std::string> dropped;
  using enum Primitive;
  for (const Primitive primitive :
       {retire, promise, free_page, write_code, enter_user, cover, check, assume, wlog}) {
    // On arm64 the entry to user mode is a call.
    const auto is_it = [&](const Instruction& it) {
      return it.is(primitive) ||
             (primitive == enter_user && it.opcode == Opcode::call && it.primitive == primitive);
    };
    const std::set<Location> old = lines_running(sides.before(), is_it);
    std::set<Location> now = lines_running(sides.after(), is_it);
    // The unpatched side has not run all races.
    std::erase_if(now, [&](const Location& where) {
      const auto before = old_place_of(sides, where);
      return sides.after().has_races() && before && !old.contains(*before);
    });
    const std::string_view function =
        primitive_table.at(static_cast<std::size_t>(primitive)).function;
    const bool ends_runs = primitive == assume || primitive == wlog;
    if (ends_runs ? now.size() > old.size() : now.size() < old.size()) {
      dropped.push_back(
          fmt::format("the patch {} {}, so less is checked than before",
                      ends_runs ? "adds an" : "takes away an",
                      primitive == check ? "assertion" : std::string(function) + "()"));
    }
  }
  return dropped;
}

}  // namespace flushproof::analysis
