// The timing behind a violation: reordered accesses, moved tasks, and reads that came too soon.
#include <ranges>
#include <set>

#include "report/trace/narrator.hpp"

namespace flushproof::report {
namespace {

class TimingNarrator : Narrator {
 public:
  using Narrator::Narrator;

  void explain(const Result& result) {
    explain_moves();
    explain_reorderings(result);
    explain_held_stores();
    explain_old_values();
    explain_races();
  }

  void explain_reorderings(const Result& result) {
    constexpr std::size_t most_pairs = 3;
    const auto words = [&](std::size_t index) {
      const Statement& statement = *moment(index).statement;
      const std::string place =
          statement.function == no_index ? "" : result.program->describe(statement.where) + ", ";
      return fmt::format("{} ({}{})", noun_for(moment(index)), place, cite(index));
    };
    const auto pairs = reorderings_in(result.outcome.counterexample.value());
    for (const auto& [cpu, earlier, later, is_early] : pairs | std::views::take(most_pairs))
      say("CPU {}'s {} took effect before its earlier {}.", cpu, words(later), words(earlier));
  }

 private:
  static constexpr std::size_t most_told = 2;

  static std::string noun_for(const Moment& moment) {
    using namespace op;
    using Text = std::string;
    return std::visit(
        Overloaded{[&](const Load&) { return "load of " + moment.cell; },
                   [&](const Store<>&) { return "store to " + moment.cell; },
                   [&](const OneOf<Update<>, CompareExchange<>> auto&) {
                     return "atomic on " + moment.cell;
                   },
                   [&](const Lock&) { return "taking of " + moment.cell; },
                   [](const WriteCode&) -> Text { return "store of new code"; },
                   [](const OneOf<LoadRoot, StageRoot, Synchronise> auto&) -> Text {
                     return "root write";
                   },
                   [](const OneOf<FlushTlb, FlushIcache, Invalidate, InvalidateCode, Receive> auto&)
                       -> Text { return "flush"; },
                   [](const CleanCode&) -> Text { return "cleaning of the data cache"; },
                   [](const OneOf<Fence, OrderInvalidations, FinishFlushes, AwaitBroadcasts> auto&)
                       -> Text { return "barrier"; },
                   [](const OneOf<Translate, EndAccess> auto&) -> Text { return "access"; },
                   [](const OneOf<SendIpi, FirmwareCall> auto&) -> Text { return "request"; },
                   [](const Interrupt&) -> Text { return "interrupt"; },
                   [](const Promise&) -> Text { return "promise"; },
                   [](const Free&) -> Text { return "free"; },
                   [](const EnterUser&) -> Text { return "entry to user mode"; },
                   [](const OneOf<BeginGracePeriod, AwaitGracePeriod, CallAfterGracePeriod> auto&)
                       -> Text { return "grace period"; },
                   [](const auto&) -> Text { return "step"; }},
        moment.statement->op);
  }

  void explain_moves() {
    const auto is = [](const Moment& m, Handover handover) {
      const auto* next = m.statement->as<op::SwitchTask>();
      return next != nullptr && next->handover == handover;
    };
    for (std::size_t i = 0, told = 0; i <= end() && told < most_told; ++i) {
      if (!is(moment(i), Handover::arrive)) continue;
      say("A task moved to CPU {} at {}.", moment(i).cpu, cite(i));
      ++told;
    }
  }

  /// Whether `later` would have come out differently, had `store` reached memory.
  static bool misses(const Moment& later, const Moment& store) {
    const Statement& statement = *later.statement;
    if (later.issued || later.is_held) return false;
    if (!store.at) return later.cpu != store.cpu && icache_flush_in(statement);
    if (later.at) return later.cpu != store.cpu && later.at->overlaps(*store.at);
    return in_pool(store.at->address) &&
           (tlb_flush_in(statement) || statement.as<op::Translate>() != nullptr ||
            statement.as<op::LoadRoot>() != nullptr || statement.as<op::Receive>() != nullptr);
  }

  /// The minimiser has drained every store that could be, but one may only be stuck behind another.
  void explain_held_stores() {
    std::set<std::string> told;
    for (std::size_t i = 0; i <= end() && told.size() < most_told; ++i) {
      const Moment& store = moment(i);
      const bool writes = store.at ? store.statement->as<op::Load>() == nullptr
                                   : store.statement->as<op::WriteCode>() != nullptr;
      if (!store.is_held || !writes) continue;
      const auto missed_by = [&](std::optional<Cpu> cpu) {
        return latest(i + 1, [&](const Moment& m) {
          return &m <= &moment(store.lands.value_or(end())) && m.cpu == cpu.value_or(m.cpu) &&
                 misses(m, store);
        });
      };
      const Index missed = missed_by(victim()) ? missed_by(victim()) : missed_by(std::nullopt);
      if (!missed || !told.insert(store.cell).second) continue;
      const Moment& later = moment(*missed);
      std::string_view verb = later.at ? "used that cell" : "flushed";
      if (later.at && !later.changes) verb = "read it";
      if (later.statement->as<op::LoadRoot>() != nullptr) verb = "loaded the root";
      say("{} was still buffered when CPU {} {} ({}).", store_words(i), later.cpu, verb,
          cite(*missed));
      explained_.insert(*missed);
    }
  }

  std::string store_words(std::size_t index) {
    const Moment& store = moment(index);
    return fmt::format("CPU {}'s store {} ({})", store.cpu,
                       store.at ? "to " + store.cell : "of the code", cite(index));
  }

  void explain_old_values() {
    for (std::size_t i = 0, told = 0; i <= end() && told < most_told; ++i) {
      const Moment& load = moment(i);
      if (load.statement->issue.age == 0) continue;
      const Index write = load.event->overwritten_by
                              ? Index(visible_at(*load.event->overwritten_by))
                              : std::nullopt;
      say("CPU {}'s load of {} ({}) returned an old value{}.", load.cpu, load.cell, cite(i),
          write ? fmt::format(": CPU {} had changed it at {}", moment(*write).cpu, cite(*write))
                : "");
      explained_.insert(i);
      ++told;
    }
  }

  /// For each CPU, its last read that another CPU's write came too late for.
  void explain_races() {
    std::map<Cpu, std::pair<std::size_t, std::size_t>> races;
    for (const auto& [read, write] : missed_writes(story())) {
      if (!explained_.contains(read) && bears_on_violation(story(), read, write))
        races.try_emplace(moment(read).cpu, read, write);
    }
    std::vector<std::pair<std::size_t, std::size_t>> told;
    told.reserve(races.size());
    for (const auto& race : races) told.push_back(race.second);
    std::ranges::sort(told);
    told.resize(std::min(told.size(), most_told));
    for (const auto& [read, write] : told) {
      say("CPU {} read {} ({}) before CPU {} changed it ({}).", moment(read).cpu, moment(read).cell,
          cite(read), moment(write).cpu, cite(write));
      explain_overwrite(read, write);
    }
  }

  /// The culprit may go on to undo the write that it missed.
  void explain_overwrite(std::size_t read, std::size_t write) {
    const auto later = latest(write, [&](const Moment& m) {
      return m.changes && m.cpu == moment(read).cpu && m.at == moment(read).at;
    });
    if (later && moment(read).cpu == victim())
      say("CPU {} then wrote to it ({}).", victim(), cite(*later));
  }

  /// Loads that have been explained already.
  std::set<std::size_t> explained_;
};

}  // namespace

void explain_timing(Story& story, const Result& result) { TimingNarrator(story).explain(result); }

void explain_reorderings(Story& story, const Result& result) {
  TimingNarrator(story).explain_reorderings(result);
}

}  // namespace flushproof::report
