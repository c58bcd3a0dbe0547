// A real kernel allocates nearly all that it uses. Such things are named by the shortest way to
// them from one of the scenario's own pointers, as in mm->context.id.
#include <fmt/format.h>

#include <deque>
#include <flushproof/mmu/walk.hpp>

#include "report/trace/names.hpp"

namespace flushproof::report {

std::optional<Names::Resolved> Names::in_pointee(const Extent& at) const {
  auto known = pointees_.upper_bound(at.address);
  if (known == pointees_.begin()) return std::nullopt;
  --known;
  return within(known->first, known->second, at);
}

/// Memory that a kernel has added is its array of struct page, if a pointer of its own says so.
std::optional<Names::Resolved> Names::in_page_array(const Extent& at) const {
  const auto first = pointees_.find(added_.address);
  if (first == pointees_.end() || !added_.contains(at.address, at.size)) return std::nullopt;
  const std::uint64_t size = program_->types[first->second.type].size;
  const std::uint64_t index = (at.address - added_.address) / size;
  const std::string pointer =
      fmt::format("virt_to_page({})", page(pool_base + (index * page_size)));
  return within(added_.address + (index * size), {pointer, first->second.type}, at);
}

std::optional<Names::Resolved> Names::within(Address start, const Pointee& pointee,
                                             const Extent& at) const {
  const Type& type = program_->types[pointee.type];
  const bool has_tail = !type.fields.empty() && type.fields.back().offset == type.size;
  if (at.address - start >= type.size + (has_tail ? word_size : 0)) return std::nullopt;
  Resolved cell = descend({.offset = at.address - start}, pointee.type, at.size);
  cell.name = cell.name.starts_with('.') ? pointee.pointer + "->" + cell.name.substr(1)
                                         : "*" + pointee.pointer + cell.name;
  return cell;
}

/// True if it leads to something new.
bool Names::note_pointer(const Machine<>& machine, Address word, Address value) {
  // A link in a list points into the middle of something else.
  constexpr std::uint64_t size_of_link = 16;
  const Resolved cell = resolve({word, word_size});
  if (cell.kind != Type::Kind::pointer || cell.offset != 0) return false;
  if (const Address page = program_->physical(value); knows_page(page)) {
    if (cell.name.ends_with("pgd")) name_tables(machine, page, cell.name);
    return false;
  }
  const std::uint32_t type = program_->types[cell.type].pointee;
  if (type == no_index || in_pointee({value, 0})) return false;
  const Type& pointee = program_->types[type];
  if (pointee.size == 0 || (pointee.kind == Type::Kind::record && pointee.size == size_of_link))
    return false;
  // A variable has a name of its own, unless it is only the room that things are allocated in.
  const Variable* variable = program_->variable_at(value);
  if (variable != nullptr && variable->extent.size < max_object_size / 16) return false;
  return pointees_.try_emplace(value, cell.name, type).second;
}

void Names::name_tables(const Machine<>& machine, Address root, const std::string& name) {
  static constexpr std::array levels{"PTE", "PMD", "PUD", "P4D", "PGD"};
  if (!pages_.at(root).is_table || !machine.paging.pool.live.get({root, true})) return;
  if (pages_.at(root).name.empty()) pages_.at(root).name = name;
  walk(machine, root_link(machine, root), every, [&](const Entry& entry, bool) {
    const bool is_top = entry.level + 1 == machine.platform().levels;
    slots_.try_emplace(entry.slot, fmt::format("{} of {}", is_top ? "PGD" : levels.at(entry.level),
                                               address(entry.va)));
    const auto target = pages_.find(entry.target);
    if (target == pages_.end() || !target->second.name.empty()) return;
    target->second.name = entry.is_leaf() ? fmt::format("page{}", ++pages_named_)
                                          : fmt::format("{} table", levels.at(entry.level - 1));
  });
}

void Names::learn_from(const Machine<>& machine) {
  for (const auto& [extent, is] : machine.memory.locals) {
    if (!in_stack(extent.address) && added_.size == 0) added_ = extent;
  }
  std::deque<Extent> pending;
  for (const Variable& variable : program_->variables) {
    if (variable.type != no_index) pending.push_back(variable.extent);
  }
  for (; !pending.empty(); pending.pop_front()) {
    const Extent within = pending.front();
    for (const auto& [word, cell] :
         machine.memory.cells.range(within.address, within.address + within.size)) {
      const std::uint64_t value = cell ^ blank({word, word_size});
      if (note_pointer(machine, word, value))
        pending.push_back({value, program_->types[pointees_.at(value).type].size});
    }
  }
}

}  // namespace flushproof::report
