// A counterexample, told event by event. It is worked out by running the events on the model.
#pragma once

#include <flushproof/op.hpp>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "ir/trace.hpp"
#include "report/result.hpp"
#include "report/trace/names.hpp"

namespace flushproof::report {

/// A short trace leaves out the lighter events.
enum class Weight : std::uint8_t { noise, context, detail, key, cited };

struct Moment {
  Cpu cpu = 0;
  std::size_t step = 0;
  const Event* event = nullptr;
  const Statement* statement = nullptr;
  std::string text{};
  Weight weight = Weight::noise;
  bool in_setup = false;

  /// For an access to a variable or page.
  std::optional<Extent> at{};
  std::string cell{};
  std::string value{};
  bool changes = false;

  /// A store that later moments overtook, and the drain that ended that, if there was one.
  bool is_held = false;
  std::optional<std::size_t> lands{};
  /// For a drain: the store.
  std::optional<std::size_t> issued{};
};

/// A remark in a CPU's column, such as where the entry was filled.
struct Remark {
  /// It follows this moment.
  std::size_t moment = 0;
  Cpu cpu = 0;
  std::string text;
};

struct Story {
  std::vector<Moment> moments;
  std::vector<Remark> remarks{};
  /// In its text and the remarks', a moment is cited as its index between two `citation`s.
  std::string diagnosis{};
  /// The CPU that can use what it must not, or else the one that took the last step.
  Cpu culprit = 0;
  /// For a stale or freed entry: when the tables stopped giving it, and when it was promised gone
  /// or freed.
  std::optional<std::size_t> outdated{};
  std::optional<std::size_t> declared_dead{};
  /// What a trace that is too long keeps besides the cited moments, the most telling first. Each
  /// group is shown whole or not at all.
  std::vector<std::vector<std::size_t>> relevant{};
  /// Some accesses are out of order, so barriers are worth a row.
  bool reorders = false;
  bool is_of_real_code = false;

  static constexpr char citation = '\x1f';
};

/// Is given a moment's index, and the machine and the names as that moment leaves them.
using Onlooker = std::function<void(std::size_t, const Machine<>&, const Names&)>;

/// `result` must have a counterexample.
Story tell(const Result& result, const Onlooker& onlooker = {});

/// The story with its steps numbered, in a column per CPU.
struct Layout {
  std::string diagnosis;
  std::string table;
  std::size_t steps_folded = 0;
  /// For other forms of the table: each row's moment, and the remarks with their rows cited.
  std::vector<std::size_t> shown{};
  std::vector<Remark> remarks{};
  /// There and here, each row's number stands between two Story::citation.
  std::string marked_diagnosis{};
};

Layout lay_out(const Story& story, const Program& program, bool in_full);

// The parts of tell().

/// Calls `visit(index of the moment, machine after it)`, and gives the last machine.
Machine<> rerun(const Result& result,
                const std::function<void(std::size_t, const Machine<>&)>& visit);

/// Of an access, this says only that there is one.
std::string describe(const Event& event, const Names& names, const Result& result);

/// For an access, weigh_accesses() knows better.
Weight weight_of(const Statement& statement);

/// Once the moments have their texts and weights, says which stores were overtaken.
void annotate_buffering(std::vector<Moment>& moments);

void diagnose(Story& story, const Result& result, const Names& names, const Machine<>& last);

// relevance.cpp.

/// Pairs of a read and another CPU's later write, with nothing that orders the two. The latest
/// come first.
std::vector<std::pair<std::size_t, std::size_t>> missed_writes(const Story& story);
/// Whether the violation can be owed to such a pair.
bool bears_on_violation(const Story& story, std::size_t read, std::size_t write);
/// After diagnose().
void rank_by_relevance(Story& story, const Result& result);

}  // namespace flushproof::report
