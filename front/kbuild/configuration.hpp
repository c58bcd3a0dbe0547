// A tree's own Kconfig and Kbuild give the configuration, the generated headers and each file's
// flags.
//
// make only ever sees the tree as it is on disk, but for Kconfig lines that kconfig.hpp finds safe.
#pragma once

#include <flushproof/core/architecture.hpp>
#include <optional>
#include <set>

#include "front/kbuild/cache.hpp"
#include "front/workspace.hpp"

namespace flushproof::front {

struct BuildRequest {
  fs::path tree;
  Arch arch = Arch::riscv;
  /// The user's .config. Unset for ours.
  std::optional<fs::path> config{};
  /// Absolute. The workspace has their new texts.
  std::set<fs::path> patched{};
};

struct Configuration {
  Cache::Entry entry;
  /// The flags for clang, by each configured .c file's path in the tree.
  std::map<std::string, std::vector<std::string>> commands{};
  /// Likewise for the files that Kbuild compiles to learn constants, in order.
  std::vector<std::pair<std::string, std::vector<std::string>>> offsets{};
  /// Stands for the names of the tree's headers, as a new one may hide another.
  std::string header_names{};
  /// The patched Kconfig files that were applied.
  std::set<fs::path> kconfigs{};
  /// What had no effect.
  std::vector<std::string> warnings{};

  /// Holds .config and the generated headers.
  [[nodiscard]] fs::path objtree() const { return entry.folder / "objtree"; }
};

Configuration configure(Workspace& workspace, Cache& cache, const BuildRequest& request);

}  // namespace flushproof::front
