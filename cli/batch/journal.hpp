// The file of --resume: each result of a batch as it ends, until all are in.
#pragma once

#include <map>
#include <optional>

#include "report/batch.hpp"
#include "support/output_file.hpp"

namespace flushproof::cli {

/// A check's words stand for it. All calls throw Refusal.
class Journal {
 public:
  using Words = std::vector<std::string>;

  /// Reads the file, if it is there.
  explicit Journal(const std::string& path);

  /// What an earlier batch has left for one such check, unless its files have changed since. It
  /// must be asked before the check begins.
  std::optional<report::JournalEntry> take(const Words& words);
  void add(const Words& words, const report::BatchRow& row);
  /// So that the next batch runs every check anew.
  void remove() const;

 private:
  std::uint64_t stamp_of(const Words& words);
  std::uint64_t stamp_of(const std::filesystem::path& path);
  std::uint64_t with_inputs(std::uint64_t stamp, const report::Ending& ending);

  std::string path_;
  OutputFile file_;
  std::filesystem::file_time_type began_ = std::filesystem::file_time_type::clock::now();
  std::multimap<Words, report::JournalEntry> earlier_;
  std::map<std::filesystem::path, std::uint64_t> stamps_;
};

}  // namespace flushproof::cli
