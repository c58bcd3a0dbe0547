// Which loads a value came from. Hardware keeps a load behind those that its address is computed
// from, even where they make no difference to it. A branch passes on nothing.
#include <iterator>

#include "run/interpreter/thread.hpp"

namespace flushproof::props {
namespace {

Sources united(const Sources& a, const Sources& b) {
  Sources both;
  std::ranges::set_union(a, b, std::back_inserter(both));
  return both;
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

/// A select may be compiled as a branch.
Sources Thread::sources_of_result(const Instruction& pure) const {
  const std::span operands(pure.operands);
  if (pure.opcode != Opcode::select) return sources_of(operands);
  return sources_of(operands.subspan(value(operands[0]).bits != 0 ? 1 : 2, 1));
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
  const auto first = local_sources_.lower_bound(at.address);
  const auto last = local_sources_.lower_bound(at.address + at.size);
  Sources sources = sources_of(access.operands);
  for (auto row = first; row != last && !access.is(Primitive::store); ++row) {
    sources = united(sources, row->second);
  }
  if (!access.is(Primitive::load)) {
    local_sources_.erase(first, last);
    if (!sources.empty()) local_sources_[at.address] = sources;
  }
  return sources;
}

}  // namespace flushproof::props
