#include "run/witness.hpp"

#include <flushproof/property/hazard.hpp>

namespace flushproof::props {
namespace {

template <class Key>
Site site_in(const std::map<Key, Site>& sites, const Key& key) {
  const auto found = sites.find(key);
  return found == sites.end() ? Site{} : found->second;
}

}  // namespace

Witness::History& Witness::edit() {
  if (history_.use_count() > 1) history_ = std::make_shared<History>(*history_);
  return *history_;
}

void Witness::note(const Statement& statement, bool may_be_buffered) {
  if (statement.as<op::Drain>() != nullptr) return;
  site_ = Site::of(statement);
  earlier_free_.reset();
  const auto remember = [&]<class Key>(std::map<Key, Site> History::* sites, const Key& key) {
    if (site_in((*history_).*sites, key) != site_) (edit().*sites)[key] = site_;
  };
  std::optional<Extent> at = data_access(statement);
  if (const auto* code = statement.as<op::WriteCode>()) at = {page_of(code->page), 1};
  page_ = at ? page_of(at->address) : 0;
  if (at && may_be_buffered && (in_pool(at->address) || in_stack(at->address)))
    remember(&History::issued, std::pair{cpu_, at->address});
  if (const auto* free = statement.as<op::Free>()) {
    earlier_free_ = site_in(history_->freed, free->page);
    remember(&History::freed, free->page);
  }
  if (statement.as<op::EnterUser>() != nullptr) remember(&History::entered, cpu_);
  if (statement.as<op::LoadRoot>() != nullptr || statement.as<op::StageRoot>() != nullptr)
    remember(&History::loaded, cpu_);
}

void Witness::note_drain(const Buffered& item) {
  site_ = site_in(history_->issued, {cpu_, item.at.address});
  page_ = page_of(item.at.address);
  earlier_free_.reset();
}

/// Something is dead by the first promise since it was last retired.
void Witness::note_marks(const Machine<>& machine, const Statement& statement) {
  const bool is_promise = statement.as<op::Promise>() != nullptr;
  std::map<Address, Site> promised;
  const auto note_dead = [&](Address key, const Mark& mark) {
    if (mark.standing != Standing::dead) return;
    const auto known = history_->promised.find(key);
    if (known != history_->promised.end()) promised.insert(*known);
    if (is_promise) promised.try_emplace(key, Site::of(statement));
  };
  const auto note_slots = [&](const auto& marked) {
    for (const auto& row : marked) note_dead(row.first.slot, row.first.mark);
  };
  const auto note_code = [&](const auto& marked) {
    for (const auto& row : marked) note_dead(row.first.page + 1, row.first.mark);
  };
  note_slots(machine.paging.slot_marks);
  for (Cpu cpu = 0; cpu < machine.cpus(); ++cpu) {
    note_slots(machine.paging.mmus[cpu].tlb);
    note_code(machine.paging.mmus[cpu].icache);
    for_each_buffered(machine, cpu, [&](const Buffered& item) {
      note_slots(item.slot_marks);
      note_code(item.old_code);
    });
  }
  if (promised != history_->promised) edit().promised = std::move(promised);
}

Symptom Witness::symptom_in(const Machine<>& machine, Violation kind) const {
  const History& history = *history_;
  std::optional<Symptom> symptom;
  for (Cpu cpu = 0; cpu < machine.cpus(); ++cpu) {
    for_each_hazard(machine, cpu, [&](Violation found, const Entry& entry, bool applies) {
      if (!applies || found != kind || symptom) return;
      const bool is_walk = kind == Violation::freed_table;
      symptom = {
          kind, site_in(history.freed, entry.target),
          site_in(is_walk || !in_user_mode(machine.harts[cpu]) ? history.loaded : history.entered,
                  cpu)};
      if (!machine.paging.mmus[cpu].uses.empty()) symptom->effect = site_;
      if (kind == Violation::foreign_tlb) symptom->cause = site_in(history.loaded, cpu);
      if (kind == Violation::stale_tlb) symptom->cause = site_in(history.promised, entry.slot);
      if (kind == Violation::stale_icache)
        symptom->cause = site_in(history.promised, entry.target + 1);
    });
  }
  const bool is_freed = kind == Violation::freed_page || kind == Violation::freed_table;
  return symptom.value_or(Symptom{
      kind, is_freed ? earlier_free_.value_or(site_in(history.freed, page_)) : Site{}, site_});
}

}  // namespace flushproof::props
