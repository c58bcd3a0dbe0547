// Which files seem to define a name, from their text. Only compiling one shows whether it does.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace flushproof::front {

class Index {
 public:
  struct Mention {
    std::string file;
    bool is_static = false;
    bool is_weak = false;
    bool is_function = false;
  };

  void add(const std::string& file, std::string_view text);

  /// The likeliest first.
  [[nodiscard]] std::vector<Mention> definitions_of(const std::string& name) const;
  [[nodiscard]] const std::vector<std::string>& functions_in(const std::string& file) {
    return functions_[file];
  }

 private:
  std::unordered_multimap<std::string, Mention> mentions_;
  std::map<std::string, std::vector<std::string>> functions_;
};

}  // namespace flushproof::front
