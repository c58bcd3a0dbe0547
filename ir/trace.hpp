// A run of a program: the scheduler's decisions, and what came of them.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include <flushproof/core/effect.hpp>
#include <flushproof/op.hpp>

#include "ir/program.hpp"

namespace flushproof {

enum class Move : std::uint8_t {
  run,        ///< the CPU takes its next step; `choice` is the answer, if that is a choice
  interrupt,  ///< it enters a handler; `choice` picks among the calls that it can take
  receive,    ///< a broadcast reaches it; `choice` picks among those on their way to it
  drain,      ///< an item leaves its window; `choice` picks among those that may, oldest first
  migrate,    ///< its task stops, to move
  arrive,     ///< it takes on a task; `choice` picks among those that have left other CPUs
  // The rest are other ways to run an access, under `tso` and `weak`.
  late,   ///< its write is left in the window
  early,  ///< its load has taken place when memory held `choice`
  guess,  ///< all of it is left in the window, and the CPU goes on as if it had read `choice`
  ahead,  ///< Timing::ahead: a search's short cut, which no counterexample has
};

inline constexpr std::array<std::string_view, 9> move_names{
    "run", "interrupt", "receive", "drain", "migrate", "arrive", "late", "early", "guess"};

/// Whether it carries out the CPU's own next statement.
constexpr bool runs(Move move) { return move == Move::run || move >= Move::late; }

constexpr std::string_view name(Move move) { return move_names.at(static_cast<std::size_t>(move)); }

/// One decision of the scheduler. A list of them fixes a run.
struct Action {
  BOOST_HANA_DEFINE_STRUCT(Action,
      (Cpu, cpu),
      (Move, move),
      (std::uint64_t, choice));
};

using Schedule = std::vector<Action>;

/// An action from an engine that knows which call or broadcast arrives, but not its number.
struct Planned {
  Action action{};
  /// An Interrupt or a Receive, unless the move is `run`.
  Op<> arrival{};
};

using Plan = std::vector<Planned>;

/// How far a CPU has come. Only CPU 0 runs `setup` and `final`, for which it waits in `returned`.
enum class Stage : std::uint8_t { setup, main, returned, final, done };

/// What a CPU's code does next that the rest of the machine could notice.
struct Statement {
  enum class Kind : std::uint8_t {
    idle,       ///< nothing: it has returned
    begin,      ///< calls its next entry point
    operation,  ///< `op`
    choice,     ///< any of `options` answers
    pause,      ///< cpu_relax(), or a round of a loop that does nothing else
    cover,
    end_of_run,  ///< a false fp_assume()
    fault,       ///< the violation `fault`, because of `reason`
    stalled,     ///< it can't tell until the reads `issue.sources` have left the window
  };

  Kind kind = Kind::idle;
  Stage stage = Stage::setup;
  /// It is no step of its own, but happens at once with the one before.
  bool attached = false;
  /// --unwind has taken an answer from this choice.
  bool bounded = false;
  Op<> op{};
  std::uint64_t options = 1;
  std::uint32_t cover = no_index;
  Violation fault = Violation::none;
  std::string_view reason{};
  /// A page's name, for those that allocate one, or a race's.
  Address label = 0;
  /// The innermost place outside flushproof's own headers.
  Location where{};
  std::uint32_t function = no_index;
  /// Of the instruction there.
  std::uint32_t pc = 0;
  Issue issue{};

  /// Nothing else runs during set-up, so only its choices need to be steps.
  void attach_in_setup() { attached = kind != Kind::choice; }

  template <class T>
  [[nodiscard]] const T* as() const {
    return kind == Kind::operation ? std::get_if<T>(&op) : nullptr;
  }
};

/// The bytes that it loads or stores. A local's beginning and end name theirs, but do neither.
inline std::optional<Extent> data_access(const Statement& statement) {
  const auto access = access_of<Concrete>(statement.op);
  if (!access || statement.as<op::BeginLocal>() != nullptr ||
      statement.as<op::EndLocal>() != nullptr)
    return std::nullopt;
  return access->at;
}

/// The `how` of a flush of the TLB, bare or not, if it is one.
inline std::optional<std::uint32_t> tlb_flush_in(const Statement& statement) {
  if (const auto* bare = statement.as<op::Invalidate>()) return bare->how;
  const auto* flush = statement.as<op::FlushTlb>();
  return flush != nullptr ? std::optional(flush->how) : std::nullopt;
}

inline std::optional<std::uint32_t> icache_flush_in(const Statement& statement) {
  if (const auto* bare = statement.as<op::InvalidateCode>()) return bare->how;
  const auto* flush = statement.as<op::FlushIcache>();
  return flush != nullptr ? std::optional(flush->how) : std::nullopt;
}

/// An event's place in its run, counting those of all steps.
using EventIndex = std::size_t;

struct Event {
  Statement statement;
  /// The operation's result, or the choice's answer.
  std::uint64_t value = 0;

  /// For an access: the store whose value it found, unless that is the initial one. Of several that
  /// supply its bytes, this is the latest.
  std::optional<EventIndex> reads_from{};
  /// For a load of an old value: the store that had replaced it in memory by then.
  std::optional<EventIndex> overwritten_by{};
  /// If it was left in the window: the event with which it left, by a Drain or with its object.
  /// That is past the last if it is still there.
  std::optional<EventIndex> buffered_until{};
  /// For a Drain: the event that left its item there, unless that is the end of a grace period's
  /// wait.
  std::optional<EventIndex> drains{};
  /// For a Drain: the item.
  std::shared_ptr<const Buffered> item{};
  /// The earlier events of its CPU that take effect only after it. For one that was left in the
  /// window, that is as of its Drain.
  std::vector<EventIndex> overtakes{};
};

/// One shared access or hardware operation, with what is attached to it.
struct Step {
  Action action{};
  std::vector<Event> events;
};

inline Schedule schedule_of(const std::vector<Step>& steps) {
  Schedule schedule;
  for (const Step& step : steps) schedule.push_back(step.action);
  return schedule;
}

/// What one way through set-up has left. A race is searched from here.
struct Start {
  /// The names that fp_race() has said yes to, with slashes between them.
  std::string race{};
  /// To set-up's choices, in order.
  std::vector<std::uint64_t> answers{};
  Machine<> machine;
  /// The events that gave pages and slots their names.
  std::vector<Event> namings{};
  /// By cover.
  std::vector<bool> reached;
  /// Program::primitives(), which takes longer than a small race.
  Primitives primitives{};
};

/// A line of the source, if `function` is set. A header's line is one site in all of its copies.
struct Site {
  Location where{};
  std::uint32_t function = no_index;

  static Site of(const Statement& statement) { return {statement.where, statement.function}; }
  friend bool operator==(const Site& a, const Site& b) { return a.where == b.where; }
  friend auto operator<=>(const Site& a, const Site& b) { return a.where <=> b.where; }
};

/// A violation, and the code at its two ends.
struct Symptom {
  Violation kind = Violation::none;
  /// The promise or the free, or for a foreign entry the root write.
  Site cause{};
  /// What goes wrong, or what lets the CPU use the entry. A deadlock has two of its waits.
  Site effect{};

  friend auto operator<=>(const Symptom&, const Symptom&) = default;
};

/// A run that ends in a violation. Its text points into the Program.
struct Counterexample {
  Violation kind = Violation::none;
  std::vector<Step> steps;
  /// For a deadlock: where each CPU that has not returned is stuck.
  std::vector<std::pair<Cpu, Statement>> stuck;
  /// For a race: where its steps begin, and the words whose accesses are steps, unless all are.
  std::shared_ptr<const Start> start{};
  std::optional<std::vector<Address>> shared{};
  Site cause{};
  Site effect{};

  [[nodiscard]] Symptom symptom() const { return {kind, cause, effect}; }
};

}  // namespace flushproof
