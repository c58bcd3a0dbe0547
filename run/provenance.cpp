#include "run/provenance.hpp"

#include <flushproof/memory/access.hpp>
#include <map>

#include "run/world.hpp"

namespace flushproof::props {
namespace {

/// A store as it reached memory.
struct Write {
  EventIndex store = 0;
  Extent at{};
  /// The store itself, or its Drain.
  EventIndex landing = 0;
};

/// Runs the events again, and tags what each leaves in a Backlog with its index, plus one.
class Recorder {
 public:
  Recorder(Machine<> machine, std::vector<Event*> events)
      : machine_(std::move(machine)), events_(std::move(events)), effects_(machine_.cpus()) {}

  void follow(EventIndex index, Cpu cpu) {
    Event& event = *events_[index];
    Statement statement = event.statement;
    if (statement.kind != Statement::Kind::operation) return;
    statement.issue.tag = index + 1;
    std::optional<Extent> at = data_access(statement);
    std::size_t earlier = window(cpu).size();
    if (const auto* drain = statement.as<op::Drain>()) {
      earlier = drain->index;
      event.item = std::make_shared<const Buffered>(window(cpu)[earlier]);
      if (event.item->tag != 0) event.drains = event.item->tag - 1;
      const bool is_data = event.item->is_write() && event.item->kind != Buffered::Kind::code;
      if (event.item->is_read() || is_data) at = event.item->at;
    }
    if (at) find_source(event, cpu, *at, earlier);
    const std::vector<EventIndex> passed = tags_in(window(cpu).first(earlier));

    for (const EventIndex each : tags_in(window(cpu))) events_[each]->buffered_until = index;
    const bool translates = statement.as<op::Translate>() != nullptr;
    const Cells<Concrete> tables = translates ? machine_.paging.pool.cells : Cells<Concrete>{};
    perform_plainly(machine_, cpu, statement);
    for (const auto& [slot, old] : tables) {
      if (machine_.paging.pool.cells.get(slot) != old) add({index, {slot, word_size}, index});
    }
    for (const EventIndex each : tags_in(window(cpu)))
      events_[each]->buffered_until = events_.size();
    if (event.buffered_until) return;

    const EventIndex issued = event.drains.value_or(index);
    if (is_noticeable(events_[issued]->statement)) {
      auto& overtakes = events_[issued]->overtakes;
      std::ranges::copy_if(passed, std::back_inserter(overtakes),
                           [&](EventIndex each) { return each != issued; });
      if (!event.overwritten_by) effects_[cpu].emplace_back(index, issued);
    }
    if (at && writes(event)) add({issued, *at, index});
    if (const auto* end = statement.as<op::EndLocal>()) forget(end->at);
    if (const auto* free = statement.as<op::Free>()) forget(extent_of(*free));
  }

 private:
  [[nodiscard]] std::span<const Buffered> window(Cpu cpu) const {
    if (machine_.backlogs.empty()) return {};
    return machine_.backlogs[cpu].buffer;
  }

  static std::vector<EventIndex> tags_in(std::span<const Buffered> items) {
    std::vector<EventIndex> events;
    for (const Buffered& item : items) {
      if (item.tag != 0 && (events.empty() || events.back() != item.tag - 1))
        events.push_back(item.tag - 1);
    }
    return events;
  }

  [[nodiscard]] bool is_noticeable(const Statement& statement) const {
    if (statement.issue.at_once || statement.issue.timing == Timing::ahead) return false;
    return asked_by(statement.op, statement.issue) || statement.as<op::Interrupt>() != nullptr ||
           counts_as(statement.op, machine_.platform().memory) != 0;
  }

  static bool writes(const Event& event) {
    if (event.item) return event.item->is_write() && event.statement.issue.timing != Timing::late;
    const auto* swap = event.statement.as<op::CompareExchange<>>();
    if (swap != nullptr) return event.value == swap->expected;
    return event.statement.as<op::Load>() == nullptr;
  }

  void add(const Write& write) {
    for (Address word = word_of(write.at.address); word < write.at.address + write.at.size;
         word += word_size)
      by_word_[word].push_back(writes_.size());
    writes_.push_back(write);
  }

  void forget(const Extent& object) {
    by_word_.erase(by_word_.lower_bound(object.address),
                   by_word_.lower_bound(object.address + object.size));
  }

  /// The place in `writes_` of the latest write to `at` before `end`.
  [[nodiscard]] std::optional<std::size_t> latest_write(const Extent& at, std::size_t end) const {
    std::optional<std::size_t> latest;
    for (auto word = by_word_.lower_bound(word_of(at.address));
         word != by_word_.end() && word->first < at.address + at.size; ++word) {
      for (auto place = std::ranges::lower_bound(word->second, end);
           place != word->second.begin();) {
        if (!writes_[*--place].at.overlaps(at)) continue;
        latest = std::max(latest.value_or(0), *place);
        break;
      }
    }
    return latest;
  }

  /// `earlier` of the window's items come before it.
  void find_source(Event& event, Cpu cpu, const Extent& at, std::size_t earlier) const {
    const Statement& statement = event.statement;
    std::size_t end = writes_.size();
    if (statement.issue.age > 0) {
      const auto old = old_values_of(machine_.backlogs[cpu], machine_.platform().switches(),
                                     statement.op, statement.issue);
      event.overwritten_by = old.at(statement.issue.age - 1).tag - 1;
      while (writes_.at(--end).store != event.overwritten_by) {
      }
      for (const auto& [effect, issued] : effects_[cpu]) {
        if (effect > writes_[end].landing) event.overtakes.push_back(issued);
      }
    }
    if (const auto write = latest_write(at, end)) event.reads_from = writes_[*write].store;
    for (const Buffered& own : window(cpu).first(earlier)) {
      if (own.kind == Buffered::Kind::store && own.at.overlaps(at) && !statement.issue.at_once)
        event.reads_from = own.tag - 1;
    }
  }

  Machine<> machine_;
  std::vector<Event*> events_;
  std::vector<Write> writes_;
  /// The places in `writes_` of those to each word of a live object.
  std::map<Address, std::vector<std::size_t>> by_word_;
  /// By CPU: each event with which something took effect, and the one that issued that.
  std::vector<std::vector<std::pair<EventIndex, EventIndex>>> effects_;
};

}  // namespace

void record_provenance(Machine<> machine, std::vector<Step>& steps) {
  std::vector<Event*> events;
  for (Step& step : steps) {
    for (Event& event : step.events) events.push_back(&event);
  }
  Recorder recorder(std::move(machine), std::move(events));
  EventIndex index = 0;
  for (const Step& step : steps) {
    for (std::size_t left = step.events.size(); left > 0; --left)
      recorder.follow(index++, step.action.cpu);
  }
}

}  // namespace flushproof::props
