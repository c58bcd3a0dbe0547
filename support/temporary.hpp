#pragma once

#include <filesystem>
#include <string>

namespace flushproof {

/// A new folder under TMPDIR. It is removed with all that is in it.
class TemporaryFolder {
 public:
  /// Throws Refusal.
  explicit TemporaryFolder(const std::string& prefix);
  ~TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  TemporaryFolder(TemporaryFolder&&) = delete;
  TemporaryFolder& operator=(TemporaryFolder&&) = delete;

  /// Absolute, with no link in it.
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace flushproof
