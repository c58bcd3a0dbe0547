// A configured tree's files as bitcode, from the cache where it has them. Patched sources reach
// nothing but clang.
#pragma once

#include "front/kbuild/configuration.hpp"

namespace flushproof::front {

struct Object {
  std::string bitcode;
  std::vector<fs::path> files_read;
};

/// Its calls may come from several threads.
class Objects {
 public:
  /// Brings the generated offsets up to date with the sources, in the workspace.
  Objects(Workspace& workspace, Cache& cache, const BuildRequest& request,
          const Configuration& configuration);

  /// Of a configured file, by its path in the tree.
  Object of_file(const std::string& file);
  /// Of C that is no part of the tree, with the flags of the tree's mm/ and then `more`.
  Object of_unit(const fs::path& unit, const std::vector<std::string>& more);

 private:
  Cache::Entry compile(const fs::path& unit, const std::vector<std::string>& flags);
  Object bitcode_of(const fs::path& unit, std::vector<std::string> flags);
  void renew_offsets(const std::string& source, std::vector<std::string> flags);

  Workspace* workspace_;
  Cache* cache_;
  const BuildRequest* request_;
  const Configuration* configuration_;
  /// What every key has.
  std::vector<std::string> key_;
};

}  // namespace flushproof::front
