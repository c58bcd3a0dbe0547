// What Linux's side sections say about a piece of assembly: where boot may patch it, and its traps.
#pragma once

#include <set>

#include "front/isa/assembler.hpp"

namespace flushproof::front::isa {

struct Alternative {
  Place site{};
  std::uint64_t site_size = 0;
  /// A symbol, if a function does the patching.
  Place replacement{};
  std::uint64_t size = 0;
  /// What fp_has_feature() is asked. On RISC-V the upper half is the vendor.
  std::uint64_t feature = 0;
  bool if_absent = false;
};

struct JumpLabel {
  Place target{};
  /// Its lowest bit says that the jump is for a key that is off.
  Place key{};
};

struct Tables {
  /// Of several for one site, the last that applies wins.
  std::vector<Alternative> alternatives;
  std::map<Place, JumpLabel> jump_labels;
  std::set<Place> bugs;
  /// If not empty, the text only yields a placeholder, which boot replaces by this variable's
  /// value.
  std::string runtime_constant;
};

/// Throws NotUnderstood for a section that may patch the text in some other way.
Tables read_tables(const Assembled& code, Arch arch);

}  // namespace flushproof::front::isa
