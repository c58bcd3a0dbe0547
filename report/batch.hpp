// What became of the checks of a batch: as lines, as JSON and as JUnit XML.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace flushproof::report {

struct Listed {
  std::size_t line = 0;
  /// From the command on.
  std::vector<std::string> words{};
};

/// How a check's process ended.
struct Ending {
  static constexpr int not_started = 127;

  /// Negative: the signal that ended it.
  int exit = 0;
  double seconds = 0;
  std::string out{};
  std::string err{};
  /// The batch was interrupted before that.
  bool interrupted = false;
  /// The user's files that it has read, one to a line.
  std::string inputs{};
};

enum class Fate : std::uint8_t { passed, failed, undecided, refused, killed, crashed, skipped };

inline constexpr std::array<std::string_view, 7> fate_names{
    "passed", "failed", "undecided", "refused", "killed", "crashed", "skipped"};

struct BatchRow {
  Listed listed;
  Fate fate = Fate::skipped;
  /// With ":KIND" after a violation. Empty if it gave none.
  std::string verdict{};
  /// Why it did not pass, or its warnings.
  std::string message = "the batch was interrupted before this check began";
  /// The trace, or all that a command with no single verdict has printed.
  std::string details{};
  /// Negative if it never began.
  int rank = -1;
  Ending ending{};
  /// An earlier batch has run it.
  bool is_resumed = false;

  [[nodiscard]] bool has_ended_by_itself() const { return fate < Fate::killed; }
};

/// A line of the file of --resume.
struct JournalEntry {
  std::vector<std::string> words;
  /// Of the files that it names, and those that it has read.
  std::uint64_t stamp = 0;
  int rank = 0;
  Ending ending{};
};

inline constexpr std::string_view journal_start = "flushproof batch --resume, version 1\n";
std::string as_line(const JournalEntry& entry);
std::optional<JournalEntry> parse_entry(const std::string& line);

struct Batch {
  std::string file;
  int ranks = 1;
  std::vector<BatchRow> rows{};
  double seconds = 0;

  [[nodiscard]] std::size_t count(Fate fate) const;
};

/// `check` and `replay` must have been run with --json.
BatchRow judge(const Listed& listed, Ending ending, int rank);

/// For the `nth` row to end.
std::string as_text(const BatchRow& row, const Batch& batch, std::size_t nth);
std::string summary(const Batch& batch);
std::string as_json(const Batch& batch);

inline constexpr std::string_view junit_start =
    "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"flushproof\"";
std::string as_junit(const Batch& batch);

}  // namespace flushproof::report
