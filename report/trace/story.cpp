#include "report/trace/story.hpp"

#include <fmt/format.h>

#include <flushproof/machine.hpp>
#include <set>

namespace flushproof::report {
namespace {

void learn_names(Names& names, const Event& event, const Program& program,
                 const Machine<>& machine) {
  if (const auto* allocate = event.offer.as<op::AllocatePage>()) {
    const char* unnamed = allocate->is_table ? "a table" : "a page";
    names.name_page(event.value, program.string_at(event.offer.label).value_or(unnamed),
                    allocate->is_table);
  }
  if (const auto* map = event.offer.as<op::Map>()) {
    walk(machine, root_link(machine, map->root), translated_bits(machine, map->va),
         [&](const Entry& link, bool) {
           if (link.level == 0) return;
           names.name_slot(link.slot, fmt::format("level-{} entry", link.level));
           if (names.knows_page(link.target)) return;
           names.name_page(link.target, fmt::format("level-{} table", link.level - 1), true);
         });
    names.name_slot(event.value, fmt::format("PTE of {:#x}", map->va));
  }
}

Weight weight_of(const Offer& offer) {
  if (offer.kind == Offer::Kind::choice) return Weight::context;
  if (offer.kind != Offer::Kind::operation) return Weight::noise;
  if (const auto* next = offer.as<op::SwitchTask>()) {
    const bool moves = next->handover == Handover::leave || next->handover == Handover::arrive;
    return moves ? Weight::key : Weight::context;
  }
  return std::visit(
      []<class T>(const T&) {
        using namespace op;
        if (OneOf<T, LoadRoot, FlushTlb, FlushIcache, WriteCode, SendIpi, FirmwareCall, Interrupt,
                  Receive, Promise, Free>) {
          return Weight::key;
        }
        if (OneOf<T, EnterUser, AwaitCalls, AwaitBroadcasts, AllocatePage, BeginGracePeriod,
                  AwaitGracePeriod, CallAfterGracePeriod, ReadCpu>) {
          return Weight::detail;
        }
        return OneOf<T, SetIrqs, LeaveUser, ReturnFromInterrupt, Retire, EndLocal> ? Weight::context
                                                                                   : Weight::noise;
      },
      offer.op);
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
    if (!moment.changes || moment.offer->as<op::Update<>>() == nullptr)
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
bool is_beside_the_point(const Offer& offer, Violation kind) {
  const bool on_tlb = offer.as<op::LoadRoot>() != nullptr || offer.as<op::FlushTlb>() != nullptr;
  if (kind == Violation::stale_icache) return on_tlb;
  return kind != Violation::stale_tlb && offer.as<op::Promise>() != nullptr;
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

/// Memory's value, unless the CPU has a newer one in its buffer.
std::uint64_t latest_for(const Machine<>& machine, Cpu cpu, const Extent& at) {
  if (machine.backlogs.empty()) return peek(machine, at);
  const auto& backlog = machine.backlogs[cpu];
  return value_at(backlog, at, peek(machine, at), backlog.past.size());
}

std::string describe_access(const Moment& moment) {
  if (moment.offer->as<op::Lock>() != nullptr) return "takes " + moment.cell;
  if (moment.changes || moment.offer->as<op::Store<>>() != nullptr)
    return moment.cell + " = " + moment.value;
  const bool updates = moment.offer->as<op::Update<>>() != nullptr;
  return moment.cell + (updates ? " stays " : " is ") + moment.value;
}

}  // namespace

Machine<> rerun(const Result& result,
                const std::function<void(std::size_t, const Machine<>&)>& visit) {
  Machine<> machine = load_program(*result.program, result.platform);
  std::size_t index = 0;
  for (const Step& step : result.outcome.counterexample.value().steps) {
    for (const Event& event : step.events) {
      if (event.offer.kind == Offer::Kind::operation)
        perform(machine, step.action.cpu, event.offer.op, event.offer.issue);
      visit(index++, machine);
    }
  }
  return machine;
}

Story tell(const Result& result, const Onlooker& onlooker) {
  const Program& program = *result.program;
  const auto& steps = result.outcome.counterexample.value().steps;
  Story story;
  std::vector<const Event*> events;
  for (std::size_t step = 0; step < steps.size(); ++step) {
    for (const Event& event : steps[step].events) {
      const bool in_setup =
          steps[step].action.move == Move::run && event.offer.stage == Stage::setup;
      story.moments.push_back({.cpu = steps[step].action.cpu,
                               .step = step,
                               .offer = &event.offer,
                               .in_setup = in_setup});
      events.push_back(&event);
    }
  }

  Names names(program, result.platform.arch);
  BufferWatch buffers;
  std::uint64_t before = 0;
  const Machine<> last = rerun(result, [&](std::size_t index, const Machine<>& machine) {
    Moment& moment = story.moments[index];
    learn_names(names, *events[index], program, machine);
    if (onlooker) onlooker(index, machine, names);
    moment.text = describe(*events[index], names, result);
    moment.weight = weight_of(*moment.offer);
    buffers.observe(story.moments, index, machine);
    if (const auto at = data_access(*moment.offer)) {
      const std::uint64_t after = latest_for(machine, moment.cpu, *at);
      moment.at = at;
      moment.cell = names.cell(*at);
      moment.value = names.value(*at, moment.offer->issue.age > 0 ? events[index]->value : after);
      moment.changes = after != before;
    }
    if (const auto next =
            index + 1 < events.size() ? data_access(events[index + 1]->offer) : std::nullopt) {
      before = latest_for(machine, story.moments[index + 1].cpu, *next);
    }
  });

  weigh_accesses(story.moments, program);
  shorten_cells(story.moments);
  for (Moment& moment : story.moments) {
    if (moment.at) moment.text = describe_access(moment);
    if (is_beside_the_point(*moment.offer, result.outcome.counterexample->kind))
      moment.weight = Weight::detail;
    if (moment.in_setup && story.moments.back().in_setup) continue;
    if (moment.in_setup)
      moment.weight = moment.offer->kind == Offer::Kind::choice ? Weight::context : Weight::noise;
  }
  BufferWatch::annotate(story.moments);
  diagnose(story, result, names, last);
  return story;
}

}  // namespace flushproof::report
