#include "cli/batch/journal.hpp"

#include <unistd.h>

#include <flushproof/domain/reflect.hpp>
#include <fstream>

#include "cli/parse.hpp"
#include "front/protocols.hpp"
#include "support/text.hpp"

namespace flushproof::cli {
namespace {

std::uint64_t stamp_of_file(const fs::directory_entry& file) {
  std::error_code absent;
  return hash_mix(
      hash_mix(fs::hash_value(file.path()), file.file_size(absent)),
      static_cast<std::uint64_t>(file.last_write_time(absent).time_since_epoch().count()));
}

/// A folder also holds what the batch itself writes.
bool may_be_source(const fs::path& file) {
  const std::string name = file.filename().string();
  return name.starts_with("Kconfig") || name.starts_with("Kbuild") ||
         name.starts_with("Makefile") || name.ends_with("config") ||
         std::ranges::count(std::array{".c", ".h", ".S", ".def", ".inc", ".tbl", ".tsv", ".patch"},
                            file.extension()) > 0;
}

}  // namespace

Journal::Journal(const std::string& path)
    : path_(path),
      file_({"--resume", "journal of a batch", std::nullopt, report::journal_start}, path) {
  if (fs::exists(path) && !fs::is_regular_file(path)) file_.refuse("not a regular file");
  std::ifstream lines(path);
  // A batch that was killed may have left half a line.
  for (std::string line; std::getline(lines, line);) {
    if (auto entry = report::parse_entry(line)) earlier_.emplace(entry->words, std::move(*entry));
  }
  file_.append(fs::exists(path) && !fs::is_empty(path) ? "\n" : report::journal_start);
}

std::optional<report::JournalEntry> Journal::take(const Words& words) {
  const std::uint64_t stamp = stamp_of(words);
  for (auto [row, end] = earlier_.equal_range(words); row != end; ++row) {
    if (row->second.stamp == with_inputs(stamp, row->second.ending))
      return std::move(earlier_.extract(row).mapped());
  }
  return std::nullopt;
}

void Journal::add(const Words& words, const report::BatchRow& row) {
  // A refusal may be due to a file that is not there to be stamped.
  if (!row.has_ended_by_itself() || row.fate == report::Fate::refused) return;
  // Only now is it known which files count, so one may have been edited since it was read.
  const auto is_new = [&](std::string_view input) {
    std::error_code absent;
    return fs::last_write_time(input, absent) >= began_ || absent;
  };
  if (std::ranges::any_of(split(row.ending.inputs, '\n'), is_new)) return;
  file_.append(
      report::as_line({words, with_inputs(stamp_of(words), row.ending), row.rank, row.ending}));
}

void Journal::remove() const { fs::remove(path_); }

std::uint64_t Journal::stamp_of(const Words& words) {
  const Invocation invocation = parse(words);
  std::vector<fs::path> paths{fs::canonical("/proc/self/exe"), front::protocols_folder(),
                              front::runtime_folder()};
  paths.insert(paths.end(), invocation.operands.begin(), invocation.operands.end());
  for (const auto& [option, values] : invocation.given) {
    const auto& info = *std::ranges::find(option_table, option, &OptionInfo::name);
    if (names_path(info) && info.role != Role::output)
      paths.insert(paths.end(), values.begin(), values.end());
    // A branch may move while no file does.
    if (option == "--git") paths.emplace_back(std::to_string(getpid()));
  }
  // A stored result may name a tree.
  std::uint64_t stamp = invocation.command == "replay" ? static_cast<std::uint64_t>(getpid()) : 1;
  for (const fs::path& path : paths) {
    stamp = hash_mix(stamp, stamp_of(fs::absolute(path)));
    if (path.extension() == ".c")
      stamp = hash_mix(stamp, stamp_of(fs::absolute(path).parent_path()));
  }
  return stamp;
}

std::uint64_t Journal::with_inputs(std::uint64_t stamp, const report::Ending& ending) {
  for (const fs::path input : split(ending.inputs, '\n')) stamp = hash_mix(stamp, stamp_of(input));
  return stamp;
}

/// As of the first time that it is asked.
std::uint64_t Journal::stamp_of(const fs::path& path) {
  const auto [known, is_new] = stamps_.try_emplace(path);
  if (!is_new) return known->second;
  std::error_code unreadable;
  if (!fs::is_directory(path, unreadable))
    return known->second = stamp_of_file(fs::directory_entry(path, unreadable));
  // A folder of mail has files of any name.
  const bool is_mail = fs::is_directory(path / "cur", unreadable);
  for (const auto& file : fs::recursive_directory_iterator(
           path, fs::directory_options::skip_permission_denied, unreadable)) {
    if (is_mail || may_be_source(file.path())) known->second += stamp_of_file(file);
  }
  return known->second;
}

}  // namespace flushproof::cli
