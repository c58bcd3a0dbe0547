// The protocols that come with flushproof. Each is a folder, just like a user's.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace flushproof::front {

struct Described {
  std::string name;
  std::string summary;
};

struct Protocol : Described {
  std::vector<Described> variants;
  bool reads_trees = false;
};

/// A row of a folder's known-bugs.tsv: a bug that shipped. The protocol is its fixed form.
struct KnownBug : Described {
  std::string protocol;
  /// Puts the bug back.
  std::string variant;
  /// They override the scenario's defaults.
  std::string options;
};

/// Holds a folder per protocol, and the scenario API in include/.
std::filesystem::path protocols_folder();

std::vector<Protocol> built_in_protocols();

std::vector<KnownBug> known_bugs();

/// The built-in protocols, without the folders and variants that only show a known bug.
std::vector<Protocol> main_protocols();

/// The folder's NAME.patch files, each described by its first line.
std::vector<Described> variants_in(const std::filesystem::path& folder);

}  // namespace flushproof::front
