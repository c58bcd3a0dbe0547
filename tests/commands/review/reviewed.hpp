// A one-file scenario, and reviews of edits to it.
#pragma once

#include <boost/algorithm/string/replace.hpp>

#include "tests/support/command.hpp"

namespace flushproof::test {

/// `text` with its first `from` as `to`.
inline std::string edited(const std::string& text, const std::string& from, const std::string& to) {
  EXPECT_NE(text.find(from), std::string::npos) << from;
  return boost::replace_first_copy(text, from, to);
}

inline std::string diff_of(const std::string& before, const std::string& after,
                           const std::string& file = "test.c") {
  Folder folder;
  return run_program({"diff", "-u", "--label", "a/" + file, "--label", "b/" + file,
                      folder.write("before", before), folder.write("after", after)})
      .out;
}

struct Reviewed : Finished {
  /// Null if it printed none.
  nlohmann::json json;

  explicit Reviewed(const Finished& run)
      : Finished(run), json(run.out.empty() ? nlohmann::json() : nlohmann::json::parse(run.out)) {}

  /// One field of each row of a table, with "; " between.
  [[nodiscard]] std::string column(const std::string& table, const std::string& field) const {
    if (json.is_null()) return err;
    std::string text;
    for (const auto& row : json.at(table)) {
      text += text.empty() ? "" : "; ";
      text += row.at(nlohmann::json::json_pointer("/" + field)).get<std::string>();
    }
    return text;
  }
};

class ReviewTest : public testing::Test {
 public:
  /// Of the file "patch", which is also standard input, against test.c.
  Reviewed review(const std::string& source, const std::string& patch,
                  const std::string& options = "--memory sc --cpus 1") {
    folder.write("test.c", source);
    const Launch launch{.folder = folder.path(), .input = folder.write("patch", patch)};
    const Words given = words_of(options);
    const Words from =
        std::ranges::count(given, "--patch") > 0 ? Words{} : Words{"--patch", "patch"};
    return Reviewed(flushproof(Words{"review", "test.c", "--json"} + from + given, launch));
  }

  Reviewed review_edit(const std::string& source, const std::string& from, const std::string& to,
                       const std::string& options = "--memory sc --cpus 1") {
    return review(source, diff_of(source, edited(source, from, to)), options);
  }

  /// The exit code of replaying one side of a comparison, from another folder.
  int replay(const nlohmann::json& side) {
    return flushproof({"replay", folder.write("stored.json", side.dump())}).exit;
  }

  Folder folder;
};

}  // namespace flushproof::test
