// Which loads a value came from. Hardware keeps an access behind those that its address or data is
// computed from, even where they make no difference to it, and a store behind those of a branch.
#include <flushproof/memory/past.hpp>

#include "run/interpreter/thread.hpp"

namespace flushproof::props {
namespace {

// A read's name is made of its address, a generation and two bits.
/// It has only chosen the value.
constexpr Address picked = 1;
/// It is the status of a store-conditional, which is known before that has taken effect.
constexpr Address certain = 2;
constexpr Address generation = 4;
constexpr Address generations = 8;

/// Those that are picks, or those that are not, by their plain names.
Sources part_of(const Sources& sources, bool picks) {
  Sources part;
  for (const Address name : sources) {
    if (((name & picked) != 0) == picks) part.push_back(name & ~picked);
  }
  return part;
}

Sources names_in(const Sources& sources) {
  return united(part_of(sources, false), part_of(sources, true));
}

}  // namespace

Sources Thread::sources_of(std::span<const Operand> operands) const {
  Sources sources;
  if (register_sources_.empty()) return sources;
  for (const Operand& operand : operands) {
    if (operand.kind != Operand::Kind::reg) continue;
    const auto found = register_sources_.find(frames_.back().base + operand.value);
    if (found != register_sources_.end()) sources = united(sources, found->second);
  }
  return sources;
}

/// A select orders no more than arm64's CSEL does, whatever it is compiled as.
Sources Thread::sources_of_result(const Instruction& pure) const {
  if (register_sources_.empty() || pure.is_independent) return {};
  const std::span operands(pure.operands);
  if (pure.opcode != Opcode::select) return sources_of(operands);
  // Without an ISB to wait for it, a pick orders only stores, which can't pass a settled read.
  Sources picks = system_->platform.switches().has_isb ? names_in(sources_of(operands.first(1)))
                                                       : unsettled_among(operands.first(1));
  for (Address& name : picks) name |= picked;
  return united(picks, sources_of(operands.subspan(value(operands[0]).bits != 0 ? 1 : 2, 1)));
}

void Thread::pass_sources(std::size_t to_register, Sources sources) {
  if (sources.empty()) {
    register_sources_.erase(to_register);
  } else {
    register_sources_[to_register] = std::move(sources);
  }
}

/// Gives the sources of what `access` reads from a private local, and notes those of what it
/// writes.
Sources Thread::access_local_sources(const Instruction& access, const Extent& at) {
  if (!tracks_sources()) return {};
  const Address end = at.address + at.size;
  const bool writes = !access.is(Primitive::load);
  Sources sources = sources_of(access.operands);
  std::map<Address, Stored> left;
  for (auto row = local_sources_.upper_bound(at.address - word_size);
       row != local_sources_.end() && row->first < end;) {
    const auto& [start, stored] = *row;
    const bool overlaps = at.overlaps({start, stored.size});
    if (overlaps && !access.is(Primitive::store)) sources = united(sources, stored.sources);
    if (!overlaps || !writes) {
      ++row;
      continue;
    }
    if (start < at.address) left[start] = {at.address - start, stored.sources};
    if (start + stored.size > end) left[end] = {start + stored.size - end, stored.sources};
    row = local_sources_.erase(row);
  }
  local_sources_.merge(left);
  if (writes && !sources.empty()) local_sources_[at.address] = {at.size, sources};
  return sources;
}

/// The same for the picks in a shared variable. The model follows its other sources itself.
Sources Thread::picks_through_memory(const Instruction& access, Address address) {
  if (!tracks_sources() || !system_->platform.switches().has_isb) return {};
  if (access.is(Primitive::load)) {
    const auto found = local_sources_.find(address);
    return found == local_sources_.end() ? Sources{} : found->second.sources;
  }
  local_sources_.erase(address);
  if (!access.is(Primitive::store) || program().is_ghost(address)) return {};
  Sources picks = sources_of(std::span(access.operands).last(1));
  std::erase_if(picks, [](Address name) { return (name & picked) == 0; });
  if (!picks.empty()) local_sources_[address] = {1, std::move(picks)};
  return {};
}

Sources Thread::live_names() const {
  Sources all = united(united(control_, behind_), doom_.awaited);
  auto frame = frames_.begin();
  for (const auto& [index, sources] : register_sources_) {
    while (frame + 1 != frames_.end() && frame[1].base <= index) ++frame;
    if (std::ranges::count(instruction_of(*frame).live, index - frame->base) > 0)
      all = united(all, sources);
  }
  for (const auto& row : local_sources_) all = united(all, row.second.sources);
  return names_in(all);
}

/// One that nothing depends on. If there is none, note_read() frees a settled one.
Address Thread::name_for_read(const Instruction& access, Address address) const {
  const Address first =
      (address * generations * generation) + (access.pairing != Pairing::none ? certain : 0);
  for (const Sources& taken : {united(live_names(), unsettled_), unsettled_}) {
    for (Address name = first; name != first + (generations * generation); name += generation) {
      if (!std::ranges::binary_search(taken, name)) return name;
    }
  }
  throw Stopped("a limit of " + std::to_string(generations) + " loads of one address under way");
}

void Thread::add_dependencies(const Instruction& access, const Extent& at, Issue& issue) const {
  const std::span operands(access.operands);
  issue.sources = part_of(sources_of(operands.first(1)), false);
  if (!access.is(Primitive::store) && !issue.is_ghost)
    issue.name = name_for_read(access, at.address);
  if (access.is(Primitive::lock)) issue.picks = behind_;
  if (access.is(Primitive::load) || access.is(Primitive::lock)) return;
  const Sources data = sources_of(operands.last(1));
  issue.data = part_of(data, false);
  issue.picks = united(part_of(data, true), behind_);
  if (access.is(Primitive::compare_exchange))
    issue.expected = names_in(sources_of(operands.subspan(3, 1)));
}

/// The sources of the result of the access that has just been carried out.
Sources Thread::note_read(const Instruction& access, Address address, bool is_unsettled) {
  const Address name = name_for_read(access, address);
  forget_sources([&](Address other) { return other == name; });
  if (is_unsettled) unsettled_ = united(unsettled_, {name});
  return {name};
}

void Thread::forget_sources(const std::function<bool(Address)>& is_gone) {
  const auto thin = [&](auto& table, const auto& sources_in) {
    for (auto row = table.begin(); row != table.end();) {
      Sources& sources = std::invoke(sources_in, row->second);
      std::erase_if(sources, [&](Address name) { return is_gone(name & ~picked); });
      row = sources.empty() ? table.erase(row) : std::next(row);
    }
  };
  thin(register_sources_, std::identity{});
  thin(local_sources_, &Stored::sources);
}

/// Every later load follows the settled ones now, whether or not it depends on them.
void Thread::pass_read_barrier() {
  forget_sources([&](Address name) { return !std::ranges::binary_search(unsettled_, name); });
}

Sources Thread::unsettled_among(std::span<const Operand> operands) const {
  if (unsettled_.empty()) return {};
  Sources names = names_in(sources_of(operands));
  std::erase_if(names, [&](Address name) { return !std::ranges::binary_search(unsettled_, name); });
  return names;
}

/// The operands decide where the code goes, or what it accesses. Unless that `is_read`, the thread
/// can go on with a value that is certain, and keep its later stores behind it.
std::optional<Statement> Thread::steer_by(std::span<const Operand> operands, bool is_read) {
  if (register_sources_.empty()) return std::nullopt;
  Sources unsure = unsettled_among(operands);
  if (std::ranges::any_of(unsure, [&](Address name) { return is_read || (name & certain) == 0; }))
    return Statement{.kind = Statement::Kind::stalled, .issue = {.sources = std::move(unsure)}};
  if (!unsure.empty()) behind_ = united(behind_, unsure);
  if (system_->platform.switches().has_isb)
    control_ = united(control_, names_in(sources_of(operands)));
  return std::nullopt;
}

/// An assertion is no branch, so it keeps no store behind the load that it looks at.
std::optional<Statement> Thread::check_guess(const Instruction& check) {
  if (defined(check.operands[0]) == 0 && doom_.function == no_index) {
    Statement here;
    locate(here);
    doom_ = {here.where, here.function, unsettled_among(check.operands)};
  }
  return give(0);
}

void Thread::settle(Address name) {
  std::erase(unsettled_, name);
  std::erase(behind_, name);
  std::erase(doom_.awaited, name);
  run();
}

}  // namespace flushproof::props
