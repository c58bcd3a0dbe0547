// What --patch names: one file or a folder of them, each perhaps compressed.
#pragma once

#include <string>
#include <vector>

#include "support/text.hpp"

namespace flushproof::front {

struct PatchFile {
  /// Empty unless it is one of a folder's.
  std::string name;
  /// Cleaned.
  std::string text;
};

// Both throw Refusal.

/// A Maildir's mails, or a folder's files, are sorted by name.
std::vector<PatchFile> patch_files_at(const fs::path& path);
PatchFile patch_file_of(std::string bytes);

}  // namespace flushproof::front
