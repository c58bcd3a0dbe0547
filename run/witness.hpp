// Follows a run, to say which code is at the two ends of its violation.
#pragma once

#include <map>
#include <memory>

#include "run/step.hpp"

namespace flushproof::props {

/// Copies are cheap, as most steps leave what it remembers as it is.
class Witness {
 public:
  /// take_step(), with `observe` told as usual.
  template <class W, class Observer>
  StepResult take(W& world, const Action& action, Observer observe) {
    cpu_ = action.cpu;
    if (action.move == Move::drain)
      note_drain(window_of(world, cpu_)[drained_by(world, action).index]);
    return take_step(world, action, [&](const Statement& statement, std::uint64_t value) {
      if (statement.as<op::Promise>() != nullptr || statement.as<op::Retire>() != nullptr ||
          statement.as<op::WriteCode>() != nullptr) {
        note_marks(world.machine(), statement);
      }
      note(statement, !window_of(world, cpu_).empty());
      observe(statement, value);
    });
  }

  template <class W>
  StepResult take(W& world, const Action& action) {
    return take(world, action, [](const Statement&, std::uint64_t) {});
  }

  /// `world` is as the violation has left it.
  template <class W>
  [[nodiscard]] Symptom symptom(const W& world, Violation kind) const {
    if (kind != Violation::deadlock) return symptom_in(world.machine(), kind);
    // Where in its loop a CPU stands is chance, so the loop's first line stands for all.
    W later = world;
    std::map<Cpu, Site> waits;
    go_round(later, [](const Action&) {});
    const auto note_waits = [&](const Action&) {
      for (Cpu cpu = 0; cpu < later.cpus(); ++cpu) {
        if (!can_run(later, cpu) || later.tasks(cpu).idle) continue;
        const Site site = Site::of(later.statement(cpu));
        waits[cpu] = std::min(waits.try_emplace(cpu, site).first->second, site);
      }
    };
    note_waits({});
    go_round(later, note_waits);
    Symptom symptom{kind};
    for (const auto& [cpu, site] : waits) {
      if (symptom.cause.function == no_index || site < symptom.cause) symptom.cause = site;
      symptom.effect = std::max(symptom.effect, site);
    }
    return symptom;
  }

 private:
  struct History {
    /// What has made them dead: by slot, or for code by its page's second byte, which is no slot.
    std::map<Address, Site> promised;
    std::map<Address, Site> freed;
    std::map<Cpu, Site> entered;
    std::map<Cpu, Site> loaded;
    /// The latest access to each object that may end, among those that may be in a window.
    std::map<std::pair<Cpu, Address>, Site> issued;
  };

  History& edit();
  void note(const Statement& statement, bool may_be_buffered);
  void note_drain(const Buffered& item);
  void note_marks(const Machine<>& machine, const Statement& statement);
  [[nodiscard]] Symptom symptom_in(const Machine<>& machine, Violation kind) const;

  std::shared_ptr<History> history_ = std::make_shared<History>();
  /// Of the latest statement. The page is the one that it used, if any.
  Cpu cpu_ = 0;
  Site site_;
  Address page_ = 0;
  /// If that is a free: the one before it of the same page.
  std::optional<Site> earlier_free_;
};

}  // namespace flushproof::props
