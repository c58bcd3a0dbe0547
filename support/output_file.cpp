#include "support/output_file.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <flushproof/core/refusal.hpp>
#include <fstream>

namespace flushproof {

OutputFile::OutputFile(const OutputFormat& format, std::string path)
    : option_(format.option), path_(std::move(path)) {
  namespace fs = std::filesystem;
  std::error_code unreadable;
  if (path_.empty() || fs::is_directory(path_, unreadable)) refuse("expected the name of a file");
  if (!fs::is_directory(fs::absolute(path_).parent_path(), unreadable)) refuse("no such folder");

  // A link is judged by what it leads to.
  const fs::path extension = fs::weakly_canonical(path_, unreadable).extension();
  for (const char* source : {".c", ".h", ".S", ".patch", ".diff"}) {
    if (extension == source) refuse("that is the name of a source file");
  }
  if (!fs::is_regular_file(path_, unreadable) || fs::is_empty(path_)) return;
  if (extension.string() == format.extension && fs::hard_link_count(path_) == 1) return;
  std::string start(format.signature.size(), '\0');
  std::ifstream(path_).read(start.data(), std::ssize(start));
  if (start != format.signature) refuse(fmt::format("it exists, and is no {}", format.noun));
}

void OutputFile::write(std::string_view text) const {
  if (!(std::ofstream(path_) << text << std::flush)) refuse(std::generic_category().message(errno));
}

void OutputFile::append(std::string_view text) const {
  if (!(std::ofstream(path_, std::ios::app) << text << std::flush))
    refuse(std::generic_category().message(errno));
}

void OutputFile::refuse(std::string_view why) const {
  throw Refusal(fmt::format("{} {}: {}", option_, path_.empty() ? "''" : path_, why));
}

}  // namespace flushproof
