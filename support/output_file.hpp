// The files that options ask for. A slip of the finger must not cost the user a source file.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace flushproof {

struct OutputFormat {
  std::string_view option;
  std::string_view noun;
  /// Any file whose name ends in this may be overwritten.
  std::optional<std::string_view> extension;
  /// How the files that we write begin.
  std::string_view signature;
};

/// All calls throw Refusal.
class OutputFile {
 public:
  /// Writes nothing yet, but refuses a path that could not or should not be written.
  OutputFile(const OutputFormat& format, std::string path);

  void write(std::string_view text) const;
  void append(std::string_view text) const;

  [[noreturn]] void refuse(std::string_view why) const;

 private:
  std::string_view option_;
  std::string path_;
};

}  // namespace flushproof
