// The tree's real headers, searched as text. They are only quoted in advice, and never compiled.
#pragma once

#include <flushproof/core/architecture.hpp>
#include <optional>

#include "front/tree/syntax.hpp"

namespace flushproof::front {

struct Quotation : Place {
  std::string text;
};

class RealHeaders {
 public:
  /// Reads what a real build of the same files might include, whatever the options.
  RealHeaders(const Tree& tree, Arch arch, const Syntax& syntax);

  /// The file that `#include <name>` finds in a real build.
  [[nodiscard]] std::optional<fs::path> resolve(const std::string& name) const;

  // The nearest line that looks like the definition. `name` is an identifier, and `record` is
  // "struct" or "union" with one.
  [[nodiscard]] std::optional<Quotation> find_macro(const std::string& name) const;
  [[nodiscard]] std::optional<Quotation> find_name(const std::string& name) const;
  [[nodiscard]] std::optional<Quotation> find_record(const std::string& record) const;
  [[nodiscard]] std::optional<Quotation> find_field(const std::string& record,
                                                    const std::string& name) const;

 private:
  [[nodiscard]] std::optional<Quotation> find(const std::string& word, const std::string& pattern,
                                              const Place* after = nullptr) const;

  fs::path root_;
  Arch arch_;
  /// Nearest first.
  std::vector<std::pair<fs::path, std::string>> files_;
};

}  // namespace flushproof::front
