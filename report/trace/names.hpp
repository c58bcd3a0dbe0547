// Addresses and values in the words of the source.
#pragma once

#include <flushproof/core/platform.hpp>
#include <map>
#include <string>

#include "ir/program.hpp"

namespace flushproof::report {

class Names {
 public:
  Names(const Program& program, Arch arch) : program_(&program), arch_(arch) {}

  /// Pages and slots get their names as a run makes them.
  void name_page(Address page, std::string name, bool is_table);
  void name_slot(Address slot, std::string name) { slots_[slot] = std::move(name); }
  [[nodiscard]] bool knows_page(Address page) const { return pages_.contains(page); }

  /// "mm.context.icache_stale_mask", "PTE of 0x1000".
  [[nodiscard]] std::string cell(const Extent& at) const { return resolve(at).name; }
  /// As the cell's type would have it: "{0,2}", "-1", "&mm".
  [[nodiscard]] std::string value(const Extent& at, std::uint64_t value) const;
  [[nodiscard]] std::string page(Address page) const;
  [[nodiscard]] std::string pointer(Address address) const;

 private:
  struct Resolved {
    std::string name;
    Type::Kind kind = Type::Kind::number;
    /// Into the scalar or mask.
    std::uint64_t offset = 0;
  };
  struct NamedPage {
    std::string name;
    bool is_table = false;
  };

  [[nodiscard]] Resolved resolve(const Extent& at) const;
  [[nodiscard]] Resolved descend(Resolved cell, std::uint32_t type, std::uint64_t size) const;
  [[nodiscard]] std::string pte(std::uint64_t value) const;

  const Program* program_;
  Arch arch_;
  std::map<Address, NamedPage> pages_;
  std::map<Address, std::string> slots_;
};

/// "{0,2}", for bits that count from `first`.
std::string cpu_set(std::uint64_t bits, std::uint64_t first = 0);

}  // namespace flushproof::report
