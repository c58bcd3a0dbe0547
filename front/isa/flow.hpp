// Follows a piece of assembly through its branches, and through what boot may patch into it.
#pragma once

#include <functional>

#include "front/isa/instruction_set.hpp"
#include "front/isa/tables.hpp"

namespace flushproof::front::isa {

/// How the code around it goes on.
struct Exits {
  /// At a symbol that it jumps to, or with an empty one at its end.
  std::function<void(const std::string& symbol)> leave;
  /// At an instruction that is not understood.
  std::function<void(const std::string& why)> refuse;
  /// What follows its end goes back if a store-conditional there has failed.
  bool retries = false;
};

/// Emits the code. An alternative asks fp_has_feature() as it runs, so one program serves all
/// hardware.
void translate(const Assembler& assembler, const Assembled& text, const Tables& tables,
               InstructionSet& set, Builder& code, Host& host, const Exits& exits);

}  // namespace flushproof::front::isa
