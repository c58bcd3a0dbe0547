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

/// Holds a folder per protocol, and the scenario API in include/.
std::filesystem::path protocols_folder();

std::vector<Protocol> built_in_protocols();

/// The folder's NAME.patch files, each described by its first line.
std::vector<Described> variants_in(const std::filesystem::path& folder);

}  // namespace flushproof::front
