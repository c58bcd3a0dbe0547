// Other programs, started with no shell.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace flushproof {

struct ProcessSetup {
  /// Looked for in PATH, unless it has a slash.
  std::string program;
  /// The first is what it is to call itself.
  std::vector<std::string> words;
  /// NAME=VALUE. It gets no others.
  std::vector<std::string> environment;
  std::filesystem::path input = "/dev/null";
  /// Its standard output and error are kept here, as files named "out" and "err".
  std::filesystem::path folder;
  std::optional<std::uint64_t> most_data_bytes{};
};

struct ProcessEnd {
  /// Negative: the signal that ended it.
  int status = 0;
  std::string output;
  std::string errors;
};

class Process {
 public:
  /// Throws std::system_error.
  explicit Process(ProcessSetup setup);
  /// Kills it, if it is still running.
  ~Process();
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  Process(Process&&) = delete;
  Process& operator=(Process&&) = delete;

  /// It does not wait, and gives the end only once.
  std::optional<ProcessEnd> poll();
  void send(int signal) const;

 private:
  std::filesystem::path folder_;
  /// 0 once it has ended.
  pid_t pid_ = 0;
};

}  // namespace flushproof
