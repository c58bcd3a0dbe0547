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
  /// Names what set-up has allocated by the pointers and the tables that lead to it.
  void learn_from(const Machine<>& machine);
  /// From the machine at the end, which has all the addresses that the scenario has named.
  void learn_addresses(const Machine<>& machine);
  [[nodiscard]] bool knows_page(Address page) const { return pages_.contains(page); }

  /// "mm.context.icache_stale_mask", "PTE of 0x1000".
  [[nodiscard]] std::string cell(const Extent& at) const { return resolve(at).name; }
  /// As the cell's type would have it: "{0,2}", "-1", "&mm".
  [[nodiscard]] std::string value(const Extent& at, std::uint64_t value) const;
  /// A virtual address in full, of which tables and instructions have only some bits.
  [[nodiscard]] std::string address(Address va) const;
  [[nodiscard]] std::string page(Address page) const;
  [[nodiscard]] std::string pointer(Address address) const;

 private:
  struct Resolved {
    std::string name{};
    Type::Kind kind = Type::Kind::number;
    /// Into the scalar or mask.
    std::uint64_t offset = 0;
    std::uint32_t type = no_index;
  };
  struct NamedPage {
    /// Empty if it has none.
    std::string name;
    bool is_table = false;
  };

  /// What a pointer points at.
  struct Pointee {
    std::string pointer;
    std::uint32_t type = no_index;
  };

  // pointees.cpp.
  bool note_pointer(const Machine<>& machine, Address word, Address value);
  void name_tables(const Machine<>& machine, Address root, const std::string& name);
  [[nodiscard]] std::optional<Resolved> in_pointee(const Extent& at) const;
  [[nodiscard]] std::optional<Resolved> in_page_array(const Extent& at) const;
  [[nodiscard]] std::optional<Resolved> within(Address start, const Pointee& pointee,
                                               const Extent& at) const;

  [[nodiscard]] Resolved resolve(const Extent& at) const;
  [[nodiscard]] Resolved descend(Resolved cell, std::uint32_t type, std::uint64_t size) const;
  [[nodiscard]] std::string pte(std::uint64_t value) const;

  const Program* program_;
  Arch arch_;
  /// How many bits the tables translate, and by those bits the addresses that have more.
  unsigned translated_ = 0;
  std::map<Address, Address> full_addresses_;
  bool is_sign_extended_ = false;
  std::map<Address, NamedPage> pages_;
  unsigned pages_named_ = 0;
  std::map<Address, std::string> slots_;
  std::map<Address, Pointee> pointees_;
  /// By fp_builtin_add_memory().
  Extent added_{};
};

/// "2 MiB".
std::string size_words(std::uint64_t bytes);

/// "{0,2}", for bits that count from `first`.
std::string cpu_set(std::uint64_t bits, std::uint64_t first = 0);

}  // namespace flushproof::report
