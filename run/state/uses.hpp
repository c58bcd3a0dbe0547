// What retires have come to in any run, which their arguments alone do not tell.
#pragma once

#include <map>
#include <set>

#include "run/system.hpp"

namespace flushproof::props {

struct Uses {
  /// The translations that one fp_retire() has found.
  struct Retired {
    /// On the way to them, and at the end of it.
    std::set<Address> pages{};
    bool is_global = false;
  };

  /// A CPU as set-up has left it.
  struct Beginning {
    bool has_root = false;
    std::optional<Address> user_space{};
    bool has_retired = false;
  };

  /// By root and address. One that found none is not there.
  std::map<std::pair<Address, Address>, Retired> retired{};
  /// By root, as of any promise for it.
  std::map<Address, std::set<Address>> tables{};
  /// The pages that any PTE has made executable, in a program that writes code.
  std::set<Address> executable{};
  std::vector<Beginning> cpus{};
  /// Something that was retired counts in kernel mode too.
  bool is_used_by_kernel = false;
  bool writes_code = false;

  void note_start(const System& system, const Machine<>& machine);
  [[nodiscard]] static bool may_learn_from(const Statement& statement);
  /// `machine` is as the statement has left it.
  void note(const Machine<>& machine, Cpu cpu, const Statement& statement);
};

}  // namespace flushproof::props
