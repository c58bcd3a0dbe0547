// What libclang makes of units that need not compile.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "front/tree/tree.hpp"

namespace flushproof::front {

/// A place, and how many bytes into the file it is, as clang read that.
struct Position : Place {
  std::size_t offset = 0;
};

struct Stretch {
  Position begin;
  Position end;

  [[nodiscard]] bool contains(const Position& at) const {
    return at.offset >= begin.offset && at.offset <= end.offset && at.file == begin.file;
  }
};

/// Of a function or variable, outside functions.
struct Declaration : Stretch {
  std::string name;
  bool has_body = false;
  /// A sound variable is left alone: it may share its declaration with others.
  bool removable = false;
  std::set<std::string> uses{};
  /// Those of them that the tree's own text names, and not a stand-in macro's.
  std::set<std::string> named_by_tree{};
};

/// The tree's text calls a stand-in macro, perhaps through macros of its own.
struct MacroCall {
  std::string name;
  Position at;
  Place macro;
};

struct Inclusion {
  std::string name;
  Place at;
  /// Empty if there is none.
  fs::path file;
};

struct CompileError {
  std::string message;
  Position at;
  /// Where its first note points, such as at an earlier definition.
  Place noted{};
};

struct Syntax {
  std::vector<Declaration> declarations;
  /// The definitions of types, by such names as "struct page" and "pte_t".
  std::map<std::string, Place> records;
  std::set<std::string> macros;
  /// The macros defined outside the tree, but for those that only repeat their own name.
  std::map<std::string, Place> standin_macros;
  std::vector<MacroCall> macro_calls;
  std::vector<Inclusion> inclusions;
  std::vector<CompileError> errors;
  /// The bytes of each of the tree's files that was read.
  std::map<fs::path, std::string> files;

  /// Adds what one more unit has.
  void read(const fs::path& unit, const std::vector<std::string>& flags, const Tree& tree);
};

}  // namespace flushproof::front
