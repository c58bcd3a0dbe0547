// Says in a few sentences what went wrong. Every statement is read off the trace.
#include <fmt/format.h>

#include <flushproof/property/hazard.hpp>

#include "report/trace/life.hpp"

namespace flushproof::report {
namespace {

std::string_view label_of(Violation kind) {
  if (kind == Violation::foreign_tlb) return "FOREIGN";
  return kind <= Violation::freed_page ? "FREED" : "STALE";
}

class Diagnosis : Narrator {
 public:
  Diagnosis(Story& story, const Result& result, const Names& names)
      : Narrator(story),
        result_(&result),
        names_(&names),
        kind_(result.outcome.counterexample.value().kind) {}

  void run(const Machine<>& last) {
    if (kind_ == Violation::deadlock) return explain_deadlock();
    story().culprit = moment(end()).cpu;
    std::optional<Entry> entry;
    for (Cpu cpu = 0; cpu < last.cpus(); ++cpu) {
      for_each_hazard(last, cpu, [&](Violation kind, const Entry& found, bool applies) {
        if (!applies || kind != kind_ || entry) return;
        entry = found;
        story().culprit = cpu;
      });
    }
    if (entry) {
      const Hart<Concrete>& hart = last.harts[victim()];
      explain_hazard(follow(*entry), hart.user ? hart.space : last.paging.mmus[victim()].root);
      explain_unfinished(last, *entry);
    } else {
      explain_last_event();
    }
    explain_timing(story(), *result_);
  }

 private:
  [[nodiscard]] Index freeing_of(Address page) const {
    return latest(0, [&](const Moment& m) {
      const auto* free = m.statement->as<op::Free>();
      return free != nullptr && extent_of(*free).contains(page, 1) &&
             (&m != &moment(end()) || !is_double_free_);
    });
  }

  [[nodiscard]] Life follow(const Entry& entry) const {
    Life life = life_of(entry, victim(), *result_);
    if (kind_ == Violation::freed_page || kind_ == Violation::freed_table)
      life.declared_dead = freeing_of(entry.target);
    story().outdated = life.outdated;
    story().declared_dead = life.declared_dead;
    return life;
  }

  void explain_hazard(const Life& life, Address space) {
    const Entry& entry = life.entry;
    const std::string target = names_->page(entry.target);
    const std::string va = names_->address(entry.va);
    const std::optional<Refill> refill = refill_in(life);
    const std::size_t filled = refill ? refill->flush : life.filled.value_or(end());
    const std::string fill = refill ? "REFILL" : "FILL";
    if (kind_ == Violation::stale_icache) {
      say("CPU {} can still run the old code of {}.", victim(), target);
      remark(filled, victim(), "FILL: icache keeps the old code");
    } else if (kind_ == Violation::freed_table) {
      say("CPU {}'s walker can still read {}.", victim(), target);
      if (entry.slot != 0) remark(filled, victim(), fill + ": walk cache links to " + target);
    } else {
      if (kind_ == Violation::foreign_tlb) {
        say("CPU {} runs {}, but can use a translation of {} that came from {}: {}.", victim(),
            names_->page(space), va,
            entry.root_freed ? "a root since freed" : names_->page(entry.root),
            entry.global() ? "it is global" : fmt::format("both have ASID {}", entry.asid));
      } else {
        say("CPU {} can still use the old {}translation of {}, to {}.", victim(),
            entry.size() > page_size ? size_words(entry.size()) + " " : "", va, target);
      }
      remark(filled, victim(), fmt::format("{}: TLB maps {} to {}", fill, va, target));
    }
    explain_fate(life);
    if (!refill) {
      explain_missed_flush(life);
    } else {
      say("CPU {}'s flush at {} removed it, but a walk can cache it again at once: {}.", victim(),
          cite(filled),
          refill->is_from_memory ? "the change has not reached memory"
                                 : "the walk cache still links to its table (R4)");
    }
    const std::string_view label = label_of(kind_);
    std::string use = kind_ == Violation::stale_icache ? "run the old code" : "use the entry";
    if (kind_ == Violation::freed_table) use = "walk " + target;
    remark(end(), victim(), fmt::format("{}: can {}, filled at {}", label, use, cite(filled)));
  }

  void explain_fate(const Life& life) {
    if (kind_ == Violation::foreign_tlb || !life.declared_dead) return;
    const bool is_code = kind_ == Violation::stale_icache;
    Moment& declaring = moment(*life.declared_dead);
    // A race's trace begins after its set-up.
    if (declaring.statement->kind == Statement::Kind::begin)
      return say("Set-up had promised that it was gone.");
    std::string verdict = "freed it";
    if (declaring.statement->as<op::Promise>() != nullptr) {
      declaring.text = is_code ? "PROMISE: old code is gone" : "PROMISE: old entry is gone";
      verdict = "promised that it was gone";
    } else if (declaring.statement->as<op::Free>() == nullptr) {
      verdict = "cached it, after it had been promised gone,";
    }
    const std::string when = cite(*life.declared_dead);
    if (!life.outdated)
      return say("CPU {} {} at {}, while it was still in use.", declaring.cpu, verdict, when);
    const Cpu changer = moment(*life.outdated).cpu;
    say("CPU {} {} at {}, and {}{} at {}.", changer,
        is_code ? "overwrote it" : "changed the tables", cite(*life.outdated),
        changer == declaring.cpu ? "" : fmt::format("CPU {} ", declaring.cpu), verdict, when);
  }

  [[nodiscard]] bool is_flush(const Moment& m) const {
    if (m.statement->as<op::Receive>() != nullptr) return true;
    const auto* load = m.statement->as<op::LoadRoot>();
    const bool is_code = kind_ == Violation::stale_icache;
    const auto flags = is_code ? icache_flush_in(*m.statement) : tlb_flush_in(*m.statement);
    return (flags && (*flags & how::broadcast) == 0) ||
           (!is_code && load != nullptr && (load->how & how::flush) != 0);
  }

  /// A bare instruction has reached it, but not the barriers that go with that.
  void explain_unfinished(const Machine<>& last, const Entry& entry) {
    Fading fading = entry.fading;
    bool is_uncleaned = false;
    for (const auto& [code, is] : last.paging.mmus[victim()].icache) {
      if (kind_ != Violation::stale_icache || code.page - entry.target >= entry.size()) continue;
      fading = code.fading;
      is_uncleaned = code.cleaning != Cleaning::done && fading == Fading::no;
    }
    const bool is_riscv = last.platform().arch == Arch::riscv;
    const auto is_bare = [&](const Moment& m) {
      return m.cpu == victim() && m.statement->as<op::Invalidate>() != nullptr;
    };
    if (fading == Fading::finished) {
      say("The invalidation is finished, but the CPU has run no ISB since (R8).");
    } else if (fading == Fading::issued) {
      say("No {} has finished the invalidation (R8).", is_riscv ? "sfence.inval.ir" : "full DSB");
    } else if (is_uncleaned) {
      say("No DC CVAU and DSB have cleaned the new code, so an IC can't remove the old (R16).");
    } else if (is_riscv && fading == Fading::no && latest(0, is_bare)) {
      say("sinval.vma follows only the stores before an sfence.w.inval (R7).");
    }
  }

  [[nodiscard]] std::optional<Refill> refill_in(const Life& life) const {
    if (!life.outdated || kind_ == Violation::stale_icache) return std::nullopt;
    std::set<std::size_t> flushes;
    for (std::size_t i = std::max(*life.outdated, life.filled.value_or(0)); i <= end(); ++i) {
      if (moment(i).cpu == victim() && is_flush(moment(i))) flushes.insert(i);
    }
    return last_refill(story(), flushes, life.entry, *result_);
  }

  void explain_missed_flush(const Life& life) {
    const std::size_t since = life.outdated.value_or(life.filled.value_or(0)) + 1;
    const Platform<>& platform = result_->platform;
    if (!life.outdated && kind_ != Violation::foreign_tlb) return;
    if (const auto own =
            latest(since, [&](const Moment& m) { return m.cpu == victim() && is_flush(m); })) {
      return say("CPU {}'s flush at {} did not remove it.", victim(), cite(*own));
    }
    if (kind_ == Violation::foreign_tlb) return say("Nothing has flushed it since.");
    if (!explain_request(victim(), since, "")) {
      const bool is_remote = moment(since - 1).cpu != victim();
      say("CPU {} has not flushed since{}.", victim(),
          is_remote ? ", and nothing was sent to it" : "");
    }
    explain_ignored_value(since);
    for (Cpu cpu = 0; cpu < platform.cpus() && kind_ != Violation::stale_icache; ++cpu) {
      if (cpu == victim() || platform.core_of(cpu) != platform.core_of(victim())) continue;
      const auto flush =
          latest(since, [&](const Moment& m) { return m.cpu == cpu && is_flush(m); });
      if (flush && !platform.assumed[Assumption::smt_shared_tlb]) {
        return say(
            "Its sibling CPU {} flushed at {}, but that does not reach it without smt-shared-tlb "
            "(R12).",
            cpu, cite(*flush));
      }
      if (!flush) explain_request(cpu, since, "Its sibling ");
    }
  }

  /// The culprit may have seen what another CPU left for it, and not acted on it.
  void explain_ignored_value(std::size_t since) {
    // A store of the value that was there already left nothing.
    const auto write_before = [&](const Moment& read) -> Index {
      Index store = read.event->reads_from;
      while (store && !moment(visible_at(*store)).changes) store = moment(*store).event->reads_from;
      return store && visible_at(*store) >= since ? store : std::nullopt;
    };
    const auto read = latest(since, [&](const Moment& m) {
      if (m.cpu != victim() || !m.at || m.changes || m.weight < Weight::key ||
          m.statement->as<op::Store<>>() != nullptr || m.issued || m.statement->issue.age > 0)
        return false;
      const Index write = write_before(m);
      return write && moment(*write).cpu != victim();
    });
    if (read)
      say("It saw {} as {} ({}), and went on.", moment(*read).cell, moment(*read).value,
          cite(*read));
  }

  /// What became of a request that should have made `cpu` flush. False if there was none.
  bool explain_request(Cpu cpu, std::size_t since, std::string_view role) {
    const auto taken = latest(since, [&](const Moment& m) {
      return m.cpu == cpu && m.statement->as<op::Interrupt>() != nullptr;
    });
    const auto sent = latest(since, [&](const Moment& m) {
      const auto* ipi = m.statement->as<op::SendIpi>();
      const auto* firmware = m.statement->as<op::FirmwareCall>();
      const std::uint32_t flags =
          tlb_flush_in(*m.statement).value_or(icache_flush_in(*m.statement).value_or(0));
      return (ipi != nullptr && ipi->target == cpu) ||
             (firmware != nullptr && (firmware->targets >> cpu & 1) != 0) ||
             (flags & how::broadcast) != 0;
    });
    if (taken) {
      say("{}CPU {} was interrupted at {}, but did not flush.", role, cpu, cite(*taken));
    } else if (sent) {
      say("{}CPU {} has not yet taken the request of {}.", role, cpu, cite(*sent));
    }
    return taken || sent;
  }

  void explain_last_event() {
    // What goes wrong as a store lands is that store's doing.
    const std::size_t index = moment(end()).issued.value_or(end());
    Moment& last = moment(index);
    const Statement& statement = *last.statement;
    if (last.at && kind_ == Violation::break_before_make) {
      last.text = "sets " + last.text;
    } else if (last.at) {
      last.text = (statement.as<op::Load>() != nullptr ? "reads " : "writes ") + last.cell;
    }
    const std::string where = statement.function == no_index
                                  ? ""
                                  : " (" + result_->program->describe(statement.where) + ")";
    say("CPU {} {} at {}{}.", last.cpu, last.text, cite(index), where);

    const auto* free = statement.as<op::Free>();
    const auto* code = statement.as<op::WriteCode>();
    is_double_free_ = free != nullptr;
    Address page = last.at ? last.at->address : 0;
    if (free != nullptr) page = free->page;
    if (code != nullptr) page = code->page;
    if (const auto freed = freeing_of(page_of(page)); freed && kind_ <= Violation::freed_page) {
      say("CPU {} had freed {} at {}.", moment(*freed).cpu, names_->page(page), cite(*freed));
    } else if (kind_ == Violation::break_before_make) {
      say("A CPU may still hold a translation that must not be cached beside the new one (R9).");
    } else if (statement.kind == Statement::Kind::operation) {
      say("{}", why_forbidden(statement));
    }
    explain_fault(last.cpu);
    remark(end(), last.cpu, fmt::format("VIOLATED: {}", name(kind_)));
    show_context();
  }

  /// If the CPU's last access has faulted, though the tables allow it.
  void explain_fault(Cpu cpu) {
    const auto index = latest(0, [&](const Moment& m) {
      return m.cpu == cpu && m.statement->as<op::Translate>() != nullptr;
    });
    if (!index || moment(*index).event->value != 0) return;
    const op::Translate& access = *moment(*index).statement->as<op::Translate>();
    bool has_hole = false;
    rerun(*result_, [&](std::size_t at, const Machine<>& machine) {
      if (at + 1 != *index) return;
      has_hole = machine.paging.mmus[cpu].holes.any([&](const Entry& hole) {
        return hole.slot != 0 && hole.spans(translated_bits(machine, access.va));
      });
    });
    say("Its access at {} has faulted{}.", cite(*index),
        has_hole ? ", as it may still go by the invalid entry that was there before (R3)" : "");
  }

  [[nodiscard]] std::string_view why_forbidden(const Statement& statement) const {
    if (statement.as<op::EnterUser>() != nullptr) return "IRQs must be on for that.";
    if (statement.as<op::SetIrqs>() != nullptr) return "A handler must keep them off.";
    if (statement.as<op::SetPreemption>() != nullptr) return "It was not disabled.";
    if (statement.as<op::SetReader>() != nullptr) return "It was none.";
    if (statement.as<op::SendIpi>() != nullptr || statement.as<op::FirmwareCall>() != nullptr)
      return "There is no such CPU.";
    if (kind_ == Violation::assertion) return "That releases a lock which nobody holds.";
    return "That is outside every live, writable object.";
  }

  void explain_deadlock() {
    const auto& stuck = result_->outcome.counterexample.value().stuck;
    story().culprit = stuck.front().first;
    for (const auto& [cpu, statement] : stuck) {
      // A broadcast can always be delivered, so a wait for one is only part of a loop.
      const Waits waits = trait_of<&Traits::waits, Concrete>(statement.op);
      const bool blocks = waits != Waits::never && waits != Waits::for_broadcasts;
      const std::string state = blocks ? describe({statement}, *names_, *result_) : "spins";
      if (statement.function == no_index) continue;
      say("CPU {} {} in {}(), {}.", cpu, state,
          result_->program->functions[statement.function].name,
          result_->program->describe(statement.where));
      remark(end(), cpu, fmt::format(":{} STUCK: {}", statement.where.line, state));
    }
    say("Whatever any CPU does from here, no wait ends.");
    explain_reorderings(story(), *result_);
    show_context();
  }

  /// With no entry to follow, any value or mask may be the reason.
  void show_context() {
    if (kind_ <= Violation::break_before_make) return;
    for (Moment& each : story().moments) {
      if (each.weight == Weight::context) each.weight = Weight::detail;
    }
  }

  const Result* result_;
  const Names* names_;
  Violation kind_;
  bool is_double_free_ = false;
};

}  // namespace

void diagnose(Story& story, const Result& result, const Names& names, const Machine<>& last) {
  Diagnosis(story, result, names).run(last);
}

}  // namespace flushproof::report
