// What has been built before, under $XDG_CACHE_HOME/flushproof. An entry is found by what it was
// asked to be, and by the contents of every file that it was made from.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "support/text.hpp"

namespace flushproof::front {

std::string digest_of(const std::vector<std::string>& words);

/// Any number of threads and processes may use it at once.
class Cache {
 public:
  struct Entry {
    fs::path folder;
    std::vector<fs::path> inputs;
    /// While this lives, nobody removes the folder.
    std::shared_ptr<void> hold;
  };

  /// Fills a folder, and gives the files that it has read.
  using Build = std::function<std::vector<fs::path>(const fs::path& folder)>;
  /// Where a file's contents are now: in its place, or in an edited copy.
  using Locate = std::function<fs::path(const fs::path&)>;

  /// `poll` is called while it waits for another process.
  explicit Cache(std::function<void()> poll);

  Entry get(const std::vector<std::string>& key, const Locate& locate, const Build& build);
  /// If anything was added, removes the least recently used entries that take it past its limit.
  void trim();

 private:
  struct Contents {
    std::string digest;
    /// Of the last change to the file, in nanoseconds.
    std::int64_t changed = 0;
  };

  Contents contents_of(const fs::path& file);
  std::string digest_of_all(const std::vector<fs::path>& inputs, const Locate& locate);
  Entry add(const fs::path& stem, const Locate& locate, const Build& build);

  std::function<void()> poll_;
  fs::path root_;
  std::mutex mutex_;
  std::map<std::string, Contents> contents_;
  bool has_grown_ = false;
};

}  // namespace flushproof::front
