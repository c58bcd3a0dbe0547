// What the runs of a program did: which instructions they reached, and what calls cost.
#pragma once

#include <map>
#include <set>

#include "ir/cost.hpp"
#include "ir/program.hpp"
#include "ir/trace.hpp"

namespace flushproof::props {

/// What an instruction has done. It is true if its result, or else its condition, was not 0.
using Seen = std::uint8_t;
namespace seen {
inline constexpr Seen run = 1;
inline constexpr Seen as_true = 2;
inline constexpr Seen as_false = 4;
inline constexpr Seen both_ways = as_true | as_false;
}  // namespace seen

/// By function, then by instruction.
using Executed = std::vector<std::vector<Seen>>;

/// The open calls of one thread that are being measured, outermost first.
struct Ledger {
  struct Account {
    std::uint32_t function = 0;
    /// Of its frame.
    std::size_t depth = 0;
    std::array<std::uint64_t, cost_names.size()> counts{};
    std::array<bool, cost_names.size()> repeats{};

    friend auto operator<=>(const Account&, const Account&) = default;
  };

  /// The number that settle() last gave it, or 0 if nothing was open.
  std::uint64_t id = 0;
  std::vector<Account> accounts{};
  /// How many of them have been open since then.
  std::size_t kept = 0;
};

/// A thread's ledger is part of its state. So a search never merges two runs that have cost
/// differently so far, and each figure is that of a call that can happen. With nothing to measure,
/// the states are the usual ones.
class Profile {
 public:
  explicit Profile(const Program& program, const std::set<std::string>& measured = {});

  [[nodiscard]] const Executed& executed() const { return executed_; }
  /// Of each measured function from which a call has returned.
  [[nodiscard]] const std::map<std::string, CallCosts>& costs() const { return costs_; }

  [[nodiscard]] bool measures() const { return std::ranges::count(is_measured_, true) > 0; }
  [[nodiscard]] const std::set<std::string>& measured() const { return measured_; }

  /// Adds what other runs of the same program have executed.
  void note_all(const Executed& executed);
  /// And what their calls have cost.
  void add(const Profile& other);
  /// Forgets all runs.
  void clear();

  // What a Thread tells it. Calls below frame `floor` are interrupted, and pay nothing.
  void note(std::uint32_t function, std::uint32_t pc, Seen seen) {
    executed_[function][pc] |= seen;
  }
  void enter(Ledger& ledger, std::uint32_t function, std::size_t depth, std::size_t floor) const;
  void leave(Ledger& ledger, std::size_t depth);
  void charge(Ledger& ledger, const Statement& statement, Cpu cpu, std::size_t floor) const;

  /// Numbers the ledger of a thread that has stopped in `state`. If a loop has brought it back
  /// there, its counts go back too, and are marked as repeating: else the search would never end.
  void settle(Ledger& ledger, std::vector<std::uint64_t> state);
  [[nodiscard]] Ledger ledger(std::uint64_t id) const;

 private:
  /// A number for the thread's state, and its accounts.
  using Stop = std::pair<std::size_t, std::vector<Ledger::Account>>;
  /// A stop, and how it was first reached.
  struct Entry {
    const Stop* stop = nullptr;
    std::uint64_t previous = 0;
    std::size_t kept = 0;
  };

  void note_costs(const std::string& function, const CallCosts& costs);
  void fold_loop(Ledger& ledger, std::size_t state) const;

  const Program* program_;
  std::set<std::string> measured_;
  Executed executed_;
  std::vector<bool> is_measured_;
  std::map<std::string, CallCosts> costs_;
  std::map<std::vector<std::uint64_t>, std::size_t> states_;
  std::map<Stop, std::uint64_t> ids_;
  std::vector<Entry> entries_{1};
};

}  // namespace flushproof::props
