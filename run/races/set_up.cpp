#include "run/races/set_up.hpp"

#include "run/deadlock.hpp"
#include "run/replay.hpp"
#include "run/world.hpp"

namespace flushproof::props {
namespace {

constexpr std::size_t most_ways = 10'000;

class SetUp {
 public:
  SetUp(const System& system, Budget& budget, const std::vector<std::uint64_t>* answers)
      : system_{system.program, system.platform, system.unwind, system.profile},
        budget_(&budget),
        wanted_(answers) {
    system_.platform.memory = MemoryModel::sc;
  }

  std::vector<Prepared> run() {
    const World first(system_, *budget_);
    pending_.push_back({first,
                        {},
                        {.machine = Machine<>{},
                         .reached = std::vector<bool>(system_.program->covers.size()),
                         .primitives = system_.program->primitives()}});
    while (!pending_.empty()) {
      Way way = std::move(pending_.back());
      pending_.pop_back();
      follow(way, first);
      if (prepared_.size() > most_ways)
        throw Refusal("over the limit of " + std::to_string(most_ways) + " ways through fp_setup");
    }
    return std::move(prepared_);
  }

 private:
  struct Way {
    World world;
    Schedule schedule;
    Start start;
    /// The answer that it has been forked for.
    std::optional<std::uint64_t> answer{};
  };

  /// Handlers come first, and set-up goes on when all are done.
  static std::optional<Action> next_action(const World& world) {
    for (Cpu cpu = world.cpus(); cpu-- > 0;) {
      if (in_handler(world.hart(cpu))) return Action{cpu, Move::run, 0};
      for (const Move move : {Move::receive, Move::interrupt}) {
        if (options(world, cpu, move) > 0) return Action{cpu, move, 0};
      }
    }
    if (world.statement(0).stage != Stage::setup) return std::nullopt;
    return Action{0, Move::run, 0};
  }

  /// Unset if the wanted answers do not go this way.
  std::optional<std::uint64_t> choose(Way& way, const Statement& choice) {
    const bool names_race = choice.label != 0;
    std::uint64_t answer = names_race ? 1 : 0;
    if (wanted_ != nullptr) {
      if (way.start.answers.size() == wanted_->size()) return std::nullopt;
      answer = (*wanted_)[way.start.answers.size()];
      if (answer >= choice.options) return std::nullopt;
    } else if (way.answer) {
      answer = *std::exchange(way.answer, std::nullopt);
    }
    if (wanted_ == nullptr && (names_race ? answer == 1 : answer + 1 < choice.options))
      pending_.emplace_back(way).answer = names_race ? 0 : answer + 1;

    way.start.answers.push_back(answer);
    if (names_race && answer == 1) {
      const auto name = system_.program->string_at(choice.label);
      if (!name || name->empty()) throw Refusal("fp_race() needs a string literal for a name");
      way.start.race += (way.start.race.empty() ? "" : "/") + *name;
    }
    return answer;
  }

  void follow(Way& way, const World& first) {
    const auto note = [&](const Statement& statement, std::uint64_t value) {
      if (statement.cover != no_index) way.start.reached[statement.cover] = true;
      if (statement.as<op::AllocatePage>() != nullptr ||
          statement.as<op::AllocateLarge>() != nullptr || statement.as<op::Map>() != nullptr)
        way.start.namings.push_back({statement, value});
    };
    while (auto action = next_action(way.world)) {
      budget_->poll();
      if (action->move == Move::run && options(way.world, action->cpu, Move::run) > 1) {
        const auto answer = choose(way, way.world.statement(action->cpu));
        if (!answer) return;
        action->choice = *answer;
      }
      const Status status = take_step(way.world, *action, note).status;
      if (status == Status::ended) return;
      if (status == Status::overflow) throw Refusal("fp_setup needs more than " + overflow_bound());
      if (status != Status::blocked) way.schedule.push_back(*action);
      // Set-up waits all through a handler, and the test copies the whole machine.
      constexpr std::size_t steps_per_test = 256;
      const bool may_be_stuck =
          status == Status::blocked ||
          (way.world.statement(0).attached && way.schedule.size() % steps_per_test == 0);
      if (status == Status::violated || (may_be_stuck && is_deadlocked(way.world)))
        return fail(way, first);
      if (status == Status::blocked) throw Refusal("a handler that fp_setup has called is blocked");
    }
    way.start.machine = way.world.machine();
    // What set-up has mapped has long been there.
    for (auto& mmu : way.start.machine.paging.mmus) mmu.holes = {};
    prepared_.push_back({std::make_shared<const Start>(std::move(way.start))});
  }

  void fail(Way& way, const World& first) {
    Counterexample failure = replay(system_, way.schedule, *budget_).value();
    // It is told on the machine that was asked for, which may buffer stores.
    for (Step& step : failure.steps) {
      for (Event& event : step.events) event.statement.issue.at_once = true;
    }
    way.start.machine = first.machine();
    way.start.namings.clear();
    failure.start = std::make_shared<const Start>(std::move(way.start));
    prepared_.push_back({failure.start, std::move(failure)});
  }

  System system_;
  Budget* budget_;
  const std::vector<std::uint64_t>* wanted_;
  std::vector<Way> pending_;
  std::vector<Prepared> prepared_;
};

}  // namespace

std::vector<Prepared> set_up(const System& system, Budget& budget,
                             const std::vector<std::uint64_t>* answers) {
  return SetUp(system, budget, answers).run();
}

}  // namespace flushproof::props
