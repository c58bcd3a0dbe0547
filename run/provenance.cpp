#include "run/provenance.hpp"

#include <flushproof/memory/ordering.hpp>
#include <map>

#include "run/world.hpp"

namespace flushproof::props {
namespace {

/// A store as it reached memory.
struct Write {
  EventIndex store = 0;
  Cpu cpu = 0;
  Extent at{};
  std::uint64_t replaced = 0;
  bool changed = false;
};

/// A store in a buffer, and its place there.
struct Pending {
  EventIndex store = 0;
  Extent at{};
  std::size_t place = 0;
  bool is_code = false;
};

class Recorder {
 public:
  Recorder(Machine<> machine, std::vector<Event*> events)
      : machine_(std::move(machine)), events_(std::move(events)), buffers_(machine_.cpus()) {}

  void follow(EventIndex index, Cpu cpu) {
    Event& event = *events_[index];
    const Statement& statement = event.statement;
    if (statement.kind != Statement::Kind::operation) return;
    std::optional<Extent> at = data_access(statement);
    if (at) find_source(event, cpu, *at);
    if (const auto* drain = statement.as<op::Drain>()) {
      const Pending store = *std::ranges::find(buffers_[cpu], drain->index, &Pending::place);
      event.drains = store.store;
      if (!store.is_code) at = store.at;
    }

    const std::uint64_t before = at ? peek(machine_, *at) : 0;
    perform_plainly(machine_, cpu, statement);
    const bool is_buffered = follow_buffer(index, cpu);
    if (at && !is_buffered && writes(event))
      add({event.drains.value_or(index), cpu, *at, before, peek(machine_, *at) != before});
    if (const auto* end = statement.as<op::EndLocal>()) forget(end->at);
    if (const auto* free = statement.as<op::Free>()) forget({free->page, page_size});
  }

 private:
  static bool writes(const Event& event) {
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

  void find_source(Event& event, Cpu cpu, const Extent& at) const {
    std::size_t end = writes_.size();
    if (const auto overwrite = overwrite_missed_by(event.statement, cpu)) {
      end = *overwrite;
      event.overwritten_by = writes_[end].store;
    }
    if (const auto write = latest_write(at, end)) event.reads_from = writes_[*write].store;
    for (const Pending& own : buffers_[cpu]) {
      if (!own.is_code && own.at.overlaps(at) && !event.statement.issue.at_once)
        event.reads_from = own.store;
    }
  }

  /// The old values that a CPU may load were left by other CPUs' writes, in order. Where equal ones
  /// recur, the model drops the earliest, so they are matched from the end.
  [[nodiscard]] std::optional<std::size_t> overwrite_missed_by(const Statement& statement,
                                                               Cpu cpu) const {
    const auto load = as_load(statement.op);
    if (statement.issue.age == 0 || !load) return std::nullopt;
    const Backlog<Concrete>& backlog = machine_.backlogs[cpu];
    const auto places = old_places(backlog, load->at, sources_for(*load, statement.issue.sources));
    std::optional<std::size_t> write = writes_.size();
    for (const std::size_t place : std::span(places).first(statement.issue.age)) {
      const Past& old = backlog.past[place];
      while ((write = latest_write(old.at, *write)) && !left(*write, old, cpu)) {
      }
      if (!write) break;
    }
    return write;
  }

  /// Whether that write is what put `old` in the CPU's past. The CPU's own later stores show in it.
  [[nodiscard]] bool left(std::size_t place, const Past& old, Cpu cpu) const {
    const Write& write = writes_[place];
    if (write.cpu == cpu || !write.changed || write.at != old.at) return false;
    std::uint64_t own_bits = 0;
    for (auto later = latest_write(old.at, writes_.size()); later > place;
         later = latest_write(old.at, *later)) {
      if (writes_[*later].cpu == cpu)
        own_bits = overlay(old.at, own_bits, writes_[*later].at, every);
    }
    return ((write.replaced ^ old.value) & ~own_bits) == 0;
  }

  /// True if the event has put a store in the buffer. The others there keep their order.
  bool follow_buffer(EventIndex index, Cpu cpu) {
    if (machine_.backlogs.empty()) return false;
    std::vector<Pending> before = std::exchange(buffers_[cpu], {});
    for (const Pending& each : before) events_[each.store]->buffered_until = index;
    std::erase_if(before,
                  [&](const Pending& each) { return each.store == events_[index]->drains; });
    auto earlier = before.begin();
    const std::vector<Buffered>& buffer = machine_.backlogs[cpu].buffer;
    for (std::size_t place = 0; place < buffer.size(); ++place) {
      if (!buffer[place].is_write()) continue;
      earlier = std::ranges::find(earlier, before.end(), buffer[place].at, &Pending::at);
      const EventIndex store = earlier == before.end() ? index : (earlier++)->store;
      buffers_[cpu].push_back(
          {store, buffer[place].at, place, buffer[place].kind == Buffered::Kind::code});
      events_[store]->buffered_until = events_.size();
    }
    return events_[index]->buffered_until.has_value();
  }

  Machine<> machine_;
  std::vector<Event*> events_;
  std::vector<std::vector<Pending>> buffers_;
  std::vector<Write> writes_;
  /// The places in `writes_` of those to each word of a live object.
  std::map<Address, std::vector<std::size_t>> by_word_;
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
