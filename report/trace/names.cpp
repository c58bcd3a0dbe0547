#include "report/trace/names.hpp"

#include <fmt/format.h>

#include <flushproof/mmu/address.hpp>

namespace flushproof::report {

std::string cpu_set(std::uint64_t bits, std::uint64_t first) {
  std::vector<std::uint64_t> cpus;
  for (unsigned bit = 0; bit < 64; ++bit) {
    if ((bits >> bit & 1) != 0) cpus.push_back(first + bit);
  }
  return fmt::format("{{{}}}", fmt::join(cpus, ","));
}

std::string size_words(std::uint64_t bytes) {
  constexpr std::array units{"KiB", "MiB", "GiB", "TiB"};
  std::size_t unit = 0;
  for (bytes >>= 10; bytes % 1024 == 0 && unit + 1 < units.size(); bytes >>= 10) ++unit;
  return fmt::format("{} {}", bytes, units.at(unit));
}

void Names::name_page(Address page, std::string name, bool is_table) {
  pages_[page] = {std::move(name), is_table};
  slots_.erase(slots_.lower_bound(page), slots_.lower_bound(page + page_size));
}

void Names::learn_addresses(const Machine<>& machine) {
  translated_ = level_shift(machine.platform().levels);
  is_sign_extended_ = has_real_depth(machine) && !machine.platform().switches().has_upper_root;
  for (const auto& [va, is] : machine.paging.watched)
    full_addresses_[translated_bits(machine, va)] = va;
  // arm64's upper root has the whole top of the address space.
  for (const auto& mmu : machine.paging.mmus) {
    for (const auto& [entry, is] : mmu.tlb) {
      if (entry.is_upper) full_addresses_.try_emplace(entry.va, entry.va | ~low_bits(translated_));
    }
  }
}

std::string Names::address(Address va) const {
  // That of a table or a large page is where its range begins.
  const Address low = va & low_bits(translated_);
  const Address range = low == 0 ? page_size : std::min(low & -low, Address{1} << level_shift(2));
  const auto named = full_addresses_.lower_bound(page_of(low));
  const bool is_cut = va == low || va >> translated_ == low_bits(56 - std::min(56U, translated_));
  if (is_cut && named != full_addresses_.end() && named->first < low + range) {
    va = (named->second & ~low_bits(translated_)) | low;
  } else if (is_cut && is_sign_extended_) {
    va = sign_extend(low, translated_);
  }
  return fmt::format("{:#x}", va);
}

std::string Names::page(Address page) const {
  if (page == 0) return "the empty root";
  const auto known = pages_.find(page_of(page));
  if (known == pages_.end() && in_pool(page) && knows_page(allocation_of(page)))
    return fmt::format("{}+{:#x}", this->page(allocation_of(page)), page - allocation_of(page));
  if (known == pages_.end()) return pointer(page);
  const auto& [name, is_table] = known->second;
  const char* kind = is_table ? "a table" : "a page";
  return fmt::format("\"{}\"", name.empty() ? kind : name);
}

std::string Names::pointer(Address address) const {
  if (address == 0) return "NULL";
  address = program_->physical(address);
  if (knows_page(address)) return page(address);
  if (const auto known = pointees_.find(address); known != pointees_.end())
    return known->second.pointer;
  if (const auto function = program_->function_at(address))
    return program_->functions[*function].name;
  const bool is_known = program_->variable_at(address) != nullptr ||
                        program_->local_at(address) != nullptr || knows_page(page_of(address)) ||
                        in_pointee({address, 0});
  return is_known ? "&" + cell({address, 0}) : fmt::format("{:#x}", address);
}

Names::Resolved Names::resolve(const Extent& at) const {
  if (const auto slot = slots_.find(at.address); slot != slots_.end()) return {slot->second};
  if (const Address base = allocation_of(at.address); knows_page(base)) {
    const std::uint64_t offset = at.address - base;
    if (pages_.at(base).is_table) return {fmt::format("{}[{}]", page(base), offset / word_size)};
    return {offset == 0 ? page(base) : fmt::format("{}+{}", page(base), offset)};
  }
  if (const auto known = in_pointee(at)) return *known;
  if (const auto known = in_page_array(at)) return *known;
  if (const Local* local = program_->local_at(at.address)) {
    const std::uint64_t offset = at.address - StackSlot::of(at.address).address();
    return descend({.name = local->name, .offset = offset}, local->type, at.size);
  }
  if (const Variable* table = in_pool(at.address) ? program_->variable_at(at.address) : nullptr)
    return descend({.name = table->name, .offset = at.address - table->extent.address}, table->type,
                   at.size);
  // An access that ran off a variable is named after it.
  const Address slot = (at.address + (1UL << (object_shift - 1))) >> object_shift << object_shift;
  if (const Variable* variable = program_->variable_at(slot)) {
    return descend({.name = variable->name, .offset = at.address - slot}, variable->type, at.size);
  }
  return {at.address == 0 ? "NULL" : fmt::format("address {:#x}", at.address)};
}

/// A `size` of 0 stops at the outermost thing that begins there.
Names::Resolved Names::descend(Resolved cell, std::uint32_t type, std::uint64_t size) const {
  while (type != no_index && (size != 0 || cell.offset != 0)) {
    const Type& outer = program_->types[type];
    cell.kind = outer.kind;
    cell.type = type;
    if (outer.kind == Type::Kind::cpumask && cell.offset < outer.size) return cell;
    type = no_index;
    for (const Type::Field& field : outer.fields) {
      const std::uint64_t width = field.type == no_index ? 0 : program_->types[field.type].size;
      if (outer.kind == Type::Kind::array && width != 0) {
        const auto index =
            static_cast<std::int64_t>(cell.offset) / static_cast<std::int64_t>(width);
        cell.name += fmt::format("[{}]", index);
        cell.offset -= static_cast<std::uint64_t>(index) * width;
      } else if (cell.offset - field.offset < width) {
        // The only field of a wrapper such as atomic_t adds nothing.
        if (outer.fields.size() > 1 && !field.name.empty()) cell.name += "." + field.name;
        cell.offset -= field.offset;
      } else {
        continue;
      }
      type = field.type;
      break;
    }
  }
  if (cell.offset != 0) cell.name += fmt::format("{:+}", static_cast<std::int64_t>(cell.offset));
  return cell;
}

std::string Names::pte(std::uint64_t value) const {
  const Address target = pte_target(arch_, value);
  if (target == 0) return "invalid";
  const auto known = pages_.find(target);
  auto leaf = decode_pte(arch_, value, 0);
  if (!leaf && !small_pages.contains(target)) leaf = decode_pte(arch_, value, 1);
  if (!leaf || (known != pages_.end() && known->second.is_table)) return page(target);
  const auto letter = [&](Rights right, const char* text) {
    return (leaf->rights & right) != 0 ? text : "";
  };
  return page(target) + " " + letter(right::read, "r") + letter(right::write, "w") +
         letter(right::exec, "x") + letter(right::global, " global") +
         letter(right::clean, " clean");
}

std::string Names::value(const Extent& at, std::uint64_t value) const {
  const auto table = pages_.find(page_of(at.address));
  if (table != pages_.end() && table->second.is_table && at.size == word_size) return pte(value);
  const Resolved cell = resolve(at);
  if (cell.kind == Type::Kind::cpumask) return cpu_set(value, cell.offset * 8);
  if (cell.kind == Type::Kind::pointer) return pointer(value);
  if (cell.kind == Type::Kind::signed_number) {
    return std::to_string(static_cast<std::int64_t>(sign_extend(value, bits_in(at))));
  }
  return value < page_size ? std::to_string(value) : fmt::format("{:#x}", value);
}

}  // namespace flushproof::report
