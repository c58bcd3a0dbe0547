#include "front/isa/tables.hpp"

#include "front/lower/builder.hpp"

namespace flushproof::front::isa {
namespace {

/// One entry of a table.
struct Row {
  const Section* section = nullptr;
  std::uint64_t start = 0;
  std::uint64_t size = 0;
  std::vector<Place> references{};

  [[nodiscard]] std::uint64_t field(std::uint64_t offset, std::uint64_t bytes) const {
    return section->field(start + offset, bytes);
  }
};

/// Entries have grown over the years, but each still has as many references.
std::vector<Row> rows_of(const Section& section, std::size_t references) {
  const std::size_t count = section.references.size() / references;
  if (count == 0 || section.references.size() % references != 0)
    throw NotUnderstood("it has a table of an unknown layout");
  std::vector<Row> rows;
  for (const auto& [offset, place] : section.references) {
    if (rows.empty() || rows.back().references.size() == references)
      rows.push_back({&section, offset, section.bytes.size() / count});
    rows.back().references.push_back(place);
  }
  return rows;
}

std::optional<Alternative> alternative_in(const Row& row, Arch arch) {
  Alternative found{.site = row.references[0], .replacement = row.references[1]};
  const auto is = [&](Arch wanted, std::uint64_t size) {
    return arch == wanted && row.size == size;
  };
  if (is(Arch::riscv, 16) || is(Arch::riscv, 36)) {
    const bool is_wide = row.size == 36;
    found.site_size = found.size = is_wide ? row.field(24, 8) : row.field(10, 2);
    found.feature = row.field(is_wide ? 16 : 8, 2) << 32 | row.field(row.size - 4, 4);
    return found;
  }
  if (!is(Arch::arm64, 12) && !is(Arch::x86, 12) && !is(Arch::x86, 14))
    throw NotUnderstood("it has alternatives of an unknown layout");
  found.site_size = row.field(row.size - 2, 1);
  found.size = row.field(row.size - 1, 1);
  found.feature = row.field(8, 2) & low_bits(15);
  if (arch == Arch::arm64) return found;

  const std::uint64_t flags = row.size == 14 ? row.field(10, 2) : row.field(8, 2) >> 15;
  found.if_absent = (flags & 1) != 0;
  // This one only turns an indirect call into a direct call of the same function.
  if ((flags & 2) != 0) return std::nullopt;
  return found;
}

bool patches_nothing(std::string_view section) {
  return std::ranges::any_of(
      std::array{".text", ".altinstr_", ".discard", ".rodata", ".note", ".comment", "__ex_table",
                 ".smp_locks", ".parainstructions", ".fixup"},
      [&](const char* start) { return section.starts_with(start); });
}

}  // namespace

Tables read_tables(const Assembled& code, Arch arch) {
  constexpr std::string_view runtime_pointer = "runtime_ptr_";
  Tables tables;
  for (const auto& [name, section] : code.sections) {
    if (section.bytes.empty() || patches_nothing(name)) continue;
    if (name == ".altinstructions" || name == ".alternative") {
      for (const Row& row : rows_of(section, 2)) {
        const auto found = alternative_in(row, arch);
        if (found && found->site_size > 0) tables.alternatives.push_back(*found);
      }
    } else if (name == "__jump_table") {
      for (const Row& row : rows_of(section, 3))
        tables.jump_labels[row.references[0]] = {row.references[1], row.references[2]};
    } else if (name == "__bug_table" && !section.references.empty()) {
      tables.bugs.insert(section.references.begin()->second);
    } else if (name.starts_with(runtime_pointer)) {
      tables.runtime_constant = name.substr(runtime_pointer.size());
    } else {
      throw NotUnderstood("it adds to the section " + name);
    }
  }
  return tables;
}

}  // namespace flushproof::front::isa
