#pragma once

#include <optional>

#include "front/tree/syntax.hpp"
#include "front/workspace.hpp"

namespace flushproof::front {

struct Unit {
  fs::path file;
  std::vector<std::string> flags;
};

struct Replacement {
  Place standin;
  /// The function's definition, if that is in a file that was read.
  std::optional<Place> real;
};

/// Makes units that include files of a tree compile against a few small stand-ins: in the
/// workspace it blanks the tree's functions that nothing outside the tree reaches, and in
/// `empty_headers` it creates each header that the tree asks for and that has no stand-in.
///
/// Line numbers stay. Nothing can go missing silently, as the units are then compiled strictly.
class Slice {
 public:
  Slice(Workspace& workspace, const std::vector<Unit>& units, Tree tree,
        const fs::path& empty_headers);

  [[nodiscard]] const Tree& tree() const { return tree_; }
  /// From before the blanking.
  [[nodiscard]] const Syntax& syntax() const { return syntax_; }
  [[nodiscard]] bool keeps(const Position& at) const;
  /// The functions and variables that lead to the one there. Empty if it is not reached.
  [[nodiscard]] std::vector<std::string> path_to(const Position& at) const;

  /// By name: each stand-in that the tree's kept code calls, and each that has the name of a
  /// function in the files read.
  [[nodiscard]] std::map<std::string, Replacement> replacements() const;
  /// The file of each function in the text of the files read, even under a false #if.
  [[nodiscard]] std::multimap<std::string, fs::path> functions() const;

 private:
  /// A function or prototype as it is written, whatever the preprocessor makes of it.
  struct Head : Stretch {
    std::string name;
    /// Of what comes before the body.
    unsigned last_line = 0;
    bool has_body = false;

    [[nodiscard]] bool begins_with(const Position& at) const {
      return contains(at) && at.line <= last_line;
    }
  };

  void make_empty_headers(const fs::path& folder);
  void read_heads(const fs::path& file, const std::string& text);
  void find_reached();
  void find_dead();
  void settle_garbled(const Head& head);

  Tree tree_;
  Syntax syntax_;
  std::vector<Head> heads_;
  /// Each name that is reached, and the one that uses it. That is empty for a root.
  std::map<std::string, std::string> reached_from_;
  std::vector<Stretch> dead_;
};

}  // namespace flushproof::front
