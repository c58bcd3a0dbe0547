// Which of a long trace's steps the violation depends on.
#include <ranges>
#include <set>

#include "report/trace/story.hpp"

namespace flushproof::report {
namespace {

/// For each moment: how far each CPU is known to have come by then, through values that were read
/// and requests that were taken or waited for.
class Clocks {
 public:
  explicit Clocks(const Story& story) : story_(&story) {
    std::map<Cpu, Clock> now;
    std::map<Cpu, Clock> requests;
    std::map<Cpu, Clock> answers;
    for (std::size_t i = 0; i < story.moments.size(); ++i) {
      const Moment& moment = story.moments[i];
      const Statement& statement = *moment.statement;
      Clock& own = now[moment.cpu];
      own[moment.cpu] = i + 1;
      if (const auto& store = moment.event->reads_from; store && is_read(moment))
        merge(own, clocks_.at(*store));
      if (const auto* taken = statement.as<op::Interrupt>())
        merge(own, requests[taken->call.sender]);
      if (statement.as<op::AwaitCalls>() != nullptr) {
        for (const auto& [cpu, answer] : answers) merge(own, answer);
      }
      if (statement.as<op::SendIpi>() != nullptr || statement.as<op::FirmwareCall>() != nullptr)
        requests[moment.cpu] = own;
      if (statement.as<op::ReturnFromInterrupt>() != nullptr) answers[moment.cpu] = own;
      clocks_.push_back(own);
    }
  }

  static bool is_read(const Moment& moment) {
    return moment.at && !moment.issued && moment.statement->as<op::Store<>>() == nullptr;
  }

  [[nodiscard]] bool orders(std::size_t earlier, std::size_t later) const {
    const auto known = clocks_[later].find(story_->moments[earlier].cpu);
    return known != clocks_[later].end() && known->second > earlier;
  }

 private:
  using Clock = std::map<Cpu, std::size_t>;

  static void merge(Clock& into, const Clock& other) {
    for (const auto& [cpu, count] : other) into[cpu] = std::max(into[cpu], count);
  }

  const Story* story_;
  std::vector<Clock> clocks_;
};

class Ranking {
 public:
  Ranking(Story& story, const Result& result) : story_(&story), result_(&result) {}

  void run() {
    add_flushes();
    add_last_reads();
    for (const auto& [read, write] : missed_writes(*story_)) {
      if (bears_on_violation(*story_, read, write)) add({read, write});
    }
    add_decisions();
  }

 private:
  [[nodiscard]] const Moment& moment(std::size_t index) const { return story_->moments[index]; }
  [[nodiscard]] auto backwards() const {
    return std::views::iota(story_->outdated.value_or(0), story_->moments.size()) |
           std::views::reverse;
  }
  void add(std::vector<std::size_t> group) { story_->relevant.push_back(std::move(group)); }

  /// Since the change: what was asked of the culprit, and what it did.
  void add_flushes() {
    const Cpu culprit = story_->culprit;
    const Platform<>& platform = result_->platform;
    if (result_->outcome.counterexample.value().kind > Violation::break_before_make) return;
    for (const std::size_t i : backwards()) {
      const Statement& statement = *moment(i).statement;
      const auto flags =
          tlb_flush_in(statement) ? tlb_flush_in(statement) : icache_flush_in(statement);
      const auto* ipi = statement.as<op::SendIpi>();
      const bool is_near = platform.core_of(moment(i).cpu) == platform.core_of(culprit);
      const bool is_for_it = (ipi != nullptr && ipi->target == culprit) ||
                             statement.as<op::FirmwareCall>() != nullptr ||
                             (flags.value_or(0) & how::broadcast) != 0;
      const bool is_action = !moment(i).at && !moment(i).event->item &&
                             statement.as<op::Promise>() == nullptr &&
                             statement.as<op::Free>() == nullptr;
      if (moment(i).weight >= Weight::key && is_action && (is_near || is_for_it)) add({i});
    }
  }

  /// With no entry to follow: what the failing CPU has last read, who wrote that, and on what.
  void add_last_reads() {
    constexpr std::size_t most_cells = 3;
    if (story_->outdated || story_->declared_dead) return;
    std::set<Address> cells;
    for (const std::size_t i : backwards()) {
      const Moment& read = moment(i);
      if (read.statement->as<op::Translate>() != nullptr) add({i});
      if (read.cpu != story_->culprit || !Clocks::is_read(read) || read.weight < Weight::detail ||
          (!read.event->reads_from && !cells.empty()) ||
          read.statement->as<op::Lock>() != nullptr || cells.size() == most_cells ||
          !cells.insert(read.at->address).second)
        continue;
      std::vector<std::size_t> group{i};
      if (const auto& write = read.event->reads_from) {
        group.push_back(*write);
        if (const auto basis = read_before(*write)) group.push_back(*basis);
      }
      add(group);
    }
  }

  [[nodiscard]] std::optional<std::size_t> read_before(std::size_t write) const {
    for (std::size_t i = write; moment(write).statement->as<op::Store<>>() != nullptr && i-- > 0;) {
      if (moment(i).cpu == moment(write).cpu && moment(i).at == moment(write).at)
        return Clocks::is_read(moment(i)) ? std::optional(i) : std::nullopt;
    }
    return std::nullopt;
  }

  /// What the CPU that made the change, or the culprit, has learned from another since.
  void add_decisions() {
    if (!story_->outdated) return;
    std::set<std::pair<Cpu, Address>> told;
    for (const std::size_t i : backwards()) {
      const Moment& read = moment(i);
      const auto& write = read.event->reads_from;
      if (Clocks::is_read(read) && read.weight >= Weight::key && !in_stack(read.at->address) &&
          read.statement->as<op::Lock>() == nullptr && write && moment(*write).cpu != read.cpu &&
          (read.cpu == story_->culprit || read.cpu == moment(*story_->outdated).cpu) &&
          told.emplace(read.cpu, read.at->address).second)
        add({*write, i});
    }
  }

  Story* story_;
  const Result* result_;
};

}  // namespace

std::vector<std::pair<std::size_t, std::size_t>> missed_writes(const Story& story) {
  const Clocks clocks(story);
  std::vector<std::pair<std::size_t, std::size_t>> pairs;
  std::map<Address, std::size_t> next_write;
  std::set<std::pair<Cpu, std::size_t>> known;
  for (std::size_t i = story.moments.size(); i-- > 0;) {
    const Moment& access = story.moments[i];
    if (!access.at || access.in_setup || access.weight < Weight::key) continue;
    const auto write = next_write.find(access.at->address);
    if (Clocks::is_read(access) && !access.changes && !access.is_held &&
        write != next_write.end() && !clocks.orders(i, write->second) &&
        known.emplace(access.cpu, write->second).second)
      pairs.emplace_back(i, write->second);
    if (access.changes) next_write[access.at->address] = i;
  }
  return pairs;
}

/// An entry is left over if the CPU that changes the tables misses what the culprit does before it
/// has promised, or the culprit misses what was left for it by then.
bool bears_on_violation(const Story& story, std::size_t read, std::size_t write) {
  if (!story.outdated || !story.declared_dead) return true;
  const auto is_within = [&](std::size_t index) {
    return index >= *story.outdated && index <= *story.declared_dead;
  };
  const auto& moments = story.moments;
  if (moments[read].cpu == story.culprit && is_within(write)) return true;
  return read <= *story.declared_dead && moments[read].cpu != story.culprit &&
         (is_within(read) || moments[write].cpu == story.culprit);
}

void rank_by_relevance(Story& story, const Result& result) {
  story.reorders = !reorderings_in(result.outcome.counterexample.value()).empty();
  Ranking(story, result).run();
}

}  // namespace flushproof::report
