// The protocols that come with flushproof. Each is a folder, just like a user's.
#pragma once

#include <filesystem>
#include <optional>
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
  bool needs_tree = false;
};

/// A row of known-bugs/index.tsv: a bug that shipped. The protocol is its fixed form.
struct KnownBug : Described {
  std::string protocol;
  /// Puts the bug back.
  std::string variant;
  /// They override the scenario's defaults.
  std::string options;
};

/// Holds a folder per main protocol, and known-bugs/.
std::filesystem::path protocols_folder();
/// Holds the C that scenarios include.
std::filesystem::path runtime_folder();

/// That of a main protocol, or of a known bug that has its own.
std::optional<std::filesystem::path> built_in_folder(const std::string& name);

/// The main ones.
std::vector<Protocol> built_in_protocols();

/// The same, without the variants that only show a known bug.
std::vector<Protocol> main_protocols();

std::vector<KnownBug> known_bugs();

/// The folder's NAME.patch files, each described by its first line.
std::vector<Described> variants_in(const std::filesystem::path& folder);

}  // namespace flushproof::front
