// Temporary folders, and programs run in them with no shell in between.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace flushproof::test {

using Words = std::vector<std::string>;

Words words_of(const std::string& text, char separator = ' ');
Words operator+(Words first, const Words& second);
std::string read_file(const std::filesystem::path& path);

/// Removed with all that is in it.
class Folder {
 public:
  Folder();
  ~Folder();
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  Folder(Folder&&) = delete;
  Folder& operator=(Folder&&) = delete;

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  /// Makes the folders on the way, and gives the whole path.
  std::string write(const std::string& name, const std::string& text);

 private:
  std::filesystem::path path_;
};

struct Finished {
  /// Negative: the signal that ended it.
  int exit = 0;
  std::string out{};
  std::string err{};
};

struct Launch {
  std::filesystem::path folder = "/";
  /// Standard output is a pipe that nobody reads.
  bool closed_pipe = false;
  /// In bytes; 0 is no limit.
  std::uint64_t address_space = 0;
  /// Send SIGINT as soon as standard error has this text.
  std::string interrupt_after{};
  /// The file that is its standard input.
  std::string input = "/dev/null";
};

Finished run_program(const Words& command, const Launch& launch = {});

}  // namespace flushproof::test
