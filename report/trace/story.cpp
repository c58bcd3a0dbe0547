#include "report/trace/story.hpp"

#include <fmt/format.h>

#include <flushproof/machine.hpp>
#include <set>

#include "ir/load.hpp"

namespace flushproof::report {
namespace {

void learn_names(Names& names, const Event& event, const Program& program,
                 const Machine<>& machine) {
  if (const auto* allocate = event.statement.as<op::AllocatePage>()) {
    names.name_page(event.value, program.string_at(event.statement.label).value_or(""),
                    allocate->is_table);
  }
  if (event.statement.as<op::AllocateLarge>() != nullptr)
    names.name_page(event.value, program.string_at(event.statement.label).value_or(""), false);
  if (const auto* map = event.statement.as<op::Map>()) {
    walk(machine, root_link(machine, map->root), translated_bits(machine, map->va),
         [&](const Entry& link, bool) {
           if (link.is_leaf()) return;
           names.name_slot(link.slot, fmt::format("level-{} entry", link.level));
           if (names.knows_page(link.target)) return;
           names.name_page(link.target, fmt::format("level-{} table", link.level - 1), true);
         });
    names.name_slot(event.value, fmt::format("PTE of {:#x}", map->va));
  }
}

/// An access matters most if another CPU uses the cell too, and little if the cell never changes.
void weigh_accesses(std::vector<Moment>& moments, const Program& program) {
  std::map<Address, std::set<Cpu>> users;
  std::set<Address> changed;
  std::set<Address> looked_at;
  for (const Moment& moment : moments) {
    if (!moment.at || moment.in_setup) continue;
    users[moment.at->address].insert(moment.cpu);
    if (moment.changes) changed.insert(moment.at->address);
    // Bits that are only ever set and cleared seldom steer anything.
    if (!moment.changes || moment.statement->as<op::Update<>>() == nullptr)
      looked_at.insert(moment.at->address);
  }
  for (Moment& moment : moments) {
    if (!moment.at) continue;
    const Address address = moment.at->address;
    const bool shared =
        (users[address].size() > 1 && looked_at.contains(address)) || in_pool(address);
    if (program.is_ghost(address) || !changed.contains(address)) {
      moment.weight = Weight::context;
    } else {
      moment.weight = shared ? Weight::key : Weight::detail;
    }
  }
}

/// Operations on a cache, or promises, that the violation is not about.
bool is_beside_the_point(const Statement& statement, Violation kind) {
  const bool on_tlb = statement.as<op::LoadRoot>() != nullptr || tlb_flush_in(statement) ||
                      statement.as<op::StageRoot>() != nullptr;
  if (kind == Violation::stale_icache) return on_tlb;
  return kind != Violation::stale_tlb && statement.as<op::Promise>() != nullptr;
}

/// A long path is cut to its last field, unless another cell in the trace ends alike.
void shorten_cells(std::vector<Moment>& moments) {
  constexpr std::size_t long_name = 24;
  const auto last_field = [](const std::string& cell) { return cell.substr(cell.rfind('.') + 1); };
  std::map<std::string, std::set<std::string>> cells;
  for (const Moment& moment : moments) {
    if (moment.weight >= Weight::detail && !moment.in_setup)
      cells[last_field(moment.cell)].insert(moment.cell);
  }
  for (Moment& moment : moments) {
    const std::string field = last_field(moment.cell);
    if (moment.cell.size() > long_name && cells[field] == std::set{moment.cell})
      moment.cell = field;
  }
}

/// A translation says itself which way it went.
void hide_picks(std::vector<Moment>& moments) {
  std::map<Cpu, Moment*> latest;
  for (Moment& moment : moments) {
    Moment* before = std::exchange(latest[moment.cpu], &moment);
    if (moment.statement->as<op::Translate>() != nullptr && before != nullptr &&
        before->statement->kind == Statement::Kind::choice)
      before->weight = Weight::noise;
  }
}

/// A loop over a long range is told by its last flush.
void fold_ranges(std::vector<Moment>& moments) {
  constexpr std::size_t long_range = 4;
  std::map<Cpu, std::vector<Moment*>> runs;
  const auto finish = [](std::vector<Moment*>& run) {
    if (run.size() >= long_range) {
      run.back()->text += fmt::format(", the last of {}", run.size());
      for (Moment* earlier : std::span(run).first(run.size() - 1)) earlier->weight = Weight::noise;
    }
    run.clear();
  };
  for (Moment& moment : moments) {
    const bool flushes = tlb_flush_in(*moment.statement).has_value();
    if (!flushes && moment.statement->as<op::Receive>() != nullptr) continue;
    auto& run = runs[moment.cpu];
    if (!run.empty() && run.back()->statement->where != moment.statement->where) finish(run);
    if (flushes) run.push_back(&moment);
  }
  for (auto& [cpu, run] : runs) finish(run);
}

/// Memory's value, unless the CPU has a newer one in its buffer.
std::uint64_t latest_for(const Machine<>& machine, Cpu cpu, const Extent& at) {
  std::uint64_t value = peek(machine, at);
  for_each_buffered(machine, cpu, [&](const Buffered& item) {
    if (item.kind == Buffered::Kind::store) value = overlay(at, value, item.at, item.value);
    if (item.kind == Buffered::Kind::atomic && item.at == at)
      value = compute<Concrete>(item.operation, item.is_named ? item.guess : value, item.value,
                                bits_in(at));
  });
  return value;
}

std::string describe_access(const Moment& moment) {
  if (moment.statement->as<op::Lock>() != nullptr) return "takes " + moment.cell;
  if (moment.changes || moment.statement->as<op::Store<>>() != nullptr)
    return moment.cell + " = " + moment.value;
  const bool updates = moment.statement->as<op::Update<>>() != nullptr;
  return moment.cell + (updates ? " stays " : " is ") + moment.value;
}

}  // namespace

Machine<> rerun(const Result& result,
                const std::function<void(std::size_t, const Machine<>&)>& visit) {
  Machine<> machine = load_program(*result.program, result.platform,
                                   result.outcome.counterexample.value().start.get());
  std::size_t index = 0;
  for (const Step& step : result.outcome.counterexample.value().steps) {
    for (const Event& event : step.events) {
      if (event.statement.kind == Statement::Kind::operation)
        perform(machine, step.action.cpu, event.statement.op, event.statement.issue);
      visit(index++, machine);
    }
  }
  return machine;
}

Story tell(const Result& result, const Onlooker& onlooker) {
  const Program& program = *result.program;
  const auto& steps = result.outcome.counterexample.value().steps;
  Story story;
  for (std::size_t step = 0; step < steps.size(); ++step) {
    for (const Event& event : steps[step].events) {
      const bool in_setup =
          steps[step].action.move == Move::run && event.statement.stage == Stage::setup;
      story.moments.push_back({.cpu = steps[step].action.cpu,
                               .step = step,
                               .event = &event,
                               .statement = &event.statement,
                               .in_setup = in_setup});
    }
  }

  Names names(program, result.platform.arch);
  names.learn_addresses(rerun(result, [](std::size_t, const Machine<>&) {}));
  std::uint64_t before = 0;
  if (const auto& start = result.outcome.counterexample->start) {
    for (const Event& event : start->namings) learn_names(names, event, program, start->machine);
    names.learn_from(start->machine);
  }
  const Machine<> last = rerun(result, [&](std::size_t index, const Machine<>& machine) {
    Moment& moment = story.moments[index];
    learn_names(names, *moment.event, program, machine);
    if (onlooker) onlooker(index, machine, names);
    moment.text = describe(*moment.event, names, result);
    moment.weight = weight_of(*moment.statement);
    if (const auto at = data_access(*moment.statement)) {
      const std::uint64_t after = latest_for(machine, moment.cpu, *at);
      moment.at = at;
      moment.cell = names.cell(*at);
      const Issue& issue = moment.statement->issue;
      const bool is_guess = issue.timing == Timing::guessed;
      const bool only_reads = issue.age > 0 || (is_guess && after == before);
      moment.value = names.value(*at, only_reads ? moment.event->value : after);
      moment.changes = !only_reads && after != (is_guess ? issue.guess : before);
    }
    if (const auto next = index + 1 < story.moments.size()
                              ? data_access(*story.moments[index + 1].statement)
                              : std::nullopt) {
      before = latest_for(machine, story.moments[index + 1].cpu, *next);
    }
  });

  weigh_accesses(story.moments, program);
  shorten_cells(story.moments);
  for (Moment& moment : story.moments) {
    if (moment.at) moment.text = describe_access(moment);
    if (is_beside_the_point(*moment.statement, result.outcome.counterexample->kind))
      moment.weight = Weight::detail;
    if (moment.in_setup && story.moments.back().in_setup) continue;
    if (moment.in_setup)
      moment.weight =
          moment.statement->kind == Statement::Kind::choice ? Weight::context : Weight::noise;
  }
  hide_picks(story.moments);
  fold_ranges(story.moments);
  annotate_buffering(story.moments);
  diagnose(story, result, names, last);
  story.is_of_real_code = !result.kernel_version.empty();
  rank_by_relevance(story, result);
  return story;
}

}  // namespace flushproof::report
