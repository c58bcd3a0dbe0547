// A translation among its hart's other accesses, under `tso` and `weak`.
#pragma once

#include "flushproof/memory/buffer.hpp"
#include "flushproof/mmu/translate.hpp"

namespace flushproof {

class ReorderedTranslation {
 public:
  ReorderedTranslation(Machine<>& machine, Cpu cpu, const Issue& issue)
      : machine_(&machine), cpu_(cpu), issue_(&issue) {}

  Effect<> operator()(const op::Translate& access) {
    if (!issue_->at_once && has_to_wait(access)) return blocked_while<Concrete>(true);
    return translate(*machine_, cpu_, access, [&](const Way& way) {
      if ((access.how & how::held) != 0) follow_entry(way, access.va);
      if (way.lacking != 0) set_flags_of(way);
    });
  }

 private:
  [[nodiscard]] Backlog<Concrete>& own() const { return machine_->backlogs[cpu_]; }

  /// R11: setting a bit is an atomic, on what memory holds.
  [[nodiscard]] bool has_to_wait(const op::Translate& access) const {
    bool waits = false;
    pick_way(*machine_, cpu_, access, [&](const Way& way, bool) {
      const Extent slot{way.slot, word_size};
      const auto is_shown = [&](const Buffered& it) {
        return it.at.overlaps(slot) && !it.shown_in.empty();
      };
      waits = way.lacking != 0 && (!may_reserve(*machine_, cpu_, slot, own().buffer) ||
                                   std::ranges::any_of(own().buffer, is_shown));
    });
    return waits;
  }

  /// A load comes after the write that made its entry.
  void follow_entry(const Way& way, Address va) {
    std::vector<Past>& past = own().past;
    const Arch arch = machine_->platform().arch;
    const Address target = pte_target(arch, peek(*machine_, {way.slot, word_size}));
    if (target != way.page) return;
    std::size_t place = 0;
    for (std::size_t index = 0; index < past.size(); ++index) {
      if (past[index].is_mark() || word_of(past[index].at.address) != way.slot) continue;
      if (pte_target(arch, past[index].value) == target) break;
      place = index + 1;
    }
    if (place == 0) return;
    put_mark(past, place, Past::Kind::floor, {way.page + word_of(va % page_size), word_size});
    tidy(past);
  }

  /// R11: on arm64 only a DSB orders that write. It precedes the hart's own stores to the slot.
  void set_flags_of(const Way& way) {
    Buffered write = buffered(Buffered::Kind::flags, 0, {way.slot, word_size});
    write.value = way.lacking;
    write.is_paired = true;
    write.tag = issue_->tag;
    const bool is_behind_own = std::ranges::any_of(
        own().buffer, [&](const Buffered& item) { return item.at.overlaps(write.at); });
    const Platform<>& platform = machine_->platform();
    if (platform.switches().splits_atomics && platform.memory == MemoryModel::weak &&
        !issue_->at_once && !is_behind_own) {
      return own().buffer.push_back(write);
    }
    land(*machine_, cpu_, write, !issue_->at_once);
  }

  Machine<>* machine_;
  Cpu cpu_;
  const Issue* issue_;
};

}  // namespace flushproof
