#include "run/races/sharing.hpp"

namespace flushproof::props {

bool System::uses(Primitive primitive) const {
  return sharing != nullptr ? sharing->uses(primitive) : program->uses(primitive);
}

bool System::has_wrong_guess() const { return sharing != nullptr && sharing->is_wrong(); }

Sharing::Sharing(const System& system, std::span<const Address> shared)
    : program_(system.program), start_(system.start), shared_locals_(program_->locals.size()) {
  for (const Address word : shared) {
    if (program_->local_at(word) != nullptr) {
      shared_locals_[StackSlot::of(word).local] = true;
    } else {
      cell_at(word).is_shared = true;
    }
  }
  for (const auto& mmu : start_->machine.paging.mmus) {
    if (!mmu.icache.empty()) note(Primitive::write_code);
    const auto fades = [](const auto& item) { return item.fading != Fading::no; };
    if (mmu.tlb.any(fades) || mmu.walk_cache.any(fades)) note(Primitive::invalidate);
    if (mmu.icache.any(fades) ||
        mmu.icache.any([](const OldCode& it) { return it.cleaning == Cleaning::issued; }))
      note(Primitive::invalidate_code);
  }
}

Sharing::Cell& Sharing::cell_at(Address word) {
  const auto [row, is_new] = cells_.try_emplace(word);
  Cell& cell = row->second;
  if (!is_new) return cell;
  const Memory<Concrete>& memory = start_->machine.memory;
  cell.first_value = read_memory(memory.cells, {word, word_size});
  if (const Variable* variable = program_->variable_at(word);
      variable != nullptr && !variable->is_constant) {
    cell.object = variable->extent;
  }
  for (const auto& [added, is] : memory.locals) {
    if (added.contains(word, 1)) cell.object = added;
  }
  return cell;
}

Sharing::Keeper Sharing::access(const Extent& at, const Use& use) {
  // Going on for a while finds more, but with wrong values a loop may have no end.
  constexpr std::uint64_t longest_delay = 200'000;
  if (misleads_ && ++accesses_since_ > longest_delay) throw Changed{};

  Cell& cell = cell_at(word_of(at.address));
  // The machine says what is wrong with that.
  if (!cell.object.contains(at.address, at.size)) return Keeper::machine;
  if (const Address last = word_of(at.address + at.size - 1); last != word_of(at.address)) {
    record(cell, {.needs_machine = true});
    record(cell_at(last), {.needs_machine = true});
    return Keeper::machine;
  }
  record(cell, use);
  if (cell.is_shared || use.needs_machine) return Keeper::machine;
  return cell.is_dropped && use.counts ? Keeper::nobody : Keeper::thread;
}

void Sharing::record(Cell& cell, const Use& use) {
  // A counter that goes on counting would make the states endless.
  constexpr std::uint32_t most_counts = 32;
  if (cell.is_shared) return;
  const auto add = [&](Context& users) {
    users = users == nobody || users == use.context ? use.context : several;
  };
  if (use.reads && !use.counts) add(cell.reader);
  if (use.writes) add(cell.writer);
  if (use.counts) ++cell.counts;

  const bool is_read = cell.reader != nobody;
  const bool races =
      is_read && cell.writer != nobody && (cell.reader != cell.writer || cell.reader == several);
  cell.must_share = cell.must_share || races || use.needs_machine;
  misleads_ = misleads_ || cell.must_share || (cell.is_dropped && is_read);
  is_wrong_ = is_wrong_ || misleads_ || (!cell.is_dropped && !is_read && cell.counts > most_counts);
}

void Sharing::share_local(std::uint32_t local) {
  locals_to_share_.push_back(local);
  is_wrong_ = misleads_ = true;
}

std::uint64_t Sharing::first_value(const Extent& at) const {
  const Address word = word_of(at.address);
  return overlay(at, 0, {word, word_size}, cells_.at(word).first_value);
}

bool Sharing::uses(Primitive primitive) {
  const auto index = static_cast<std::size_t>(primitive);
  if (!used_[index]) denied_.set(index);
  return used_[index];
}

void Sharing::note(Primitive primitive) {
  used_.set(static_cast<std::size_t>(primitive));
  is_wrong_ = is_wrong_ || (used_ & denied_).any();
}

void Sharing::renew() {
  for (auto& [word, cell] : cells_) {
    cell.is_shared = cell.is_shared || cell.must_share;
    cell.is_dropped = cell.counts > 0 && cell.reader == nobody;
  }
  for (const std::uint32_t local : std::exchange(locals_to_share_, {}))
    shared_locals_[local] = true;
  denied_.reset();
  ++version_;
  is_wrong_ = misleads_ = false;
  accesses_since_ = 0;
}

void Sharing::keep_shared(Cells<Concrete>& cells) const {
  cells.erase_if([&](Address word) {
    const auto known = cells_.find(word);
    return known == cells_.end() || !known->second.is_shared;
  });
}

std::vector<Address> Sharing::shared() const {
  std::vector<Address> words;
  for (const auto& [word, cell] : cells_) {
    if (cell.is_shared) words.push_back(word);
  }
  for (std::size_t local = 0; local < shared_locals_.size(); ++local) {
    if (shared_locals_[local]) words.push_back(StackSlot{.local = local}.address());
  }
  std::ranges::sort(words);
  return words;
}

}  // namespace flushproof::props
