#include "search/diagram/search.hpp"

#include <flushproof/core/refusal.hpp>

#include "run/deadlock.hpp"
#include "search/diagram/tracer.hpp"
#include "search/explicit/breadth_first.hpp"

namespace flushproof::props::diagram {
namespace {

struct ClaimBroken {};

void append(Schedule& schedule, const Schedule& more) {
  schedule.insert(schedule.end(), more.begin(), more.end());
}

/// One try, with what is known so far of privacy and ownership. fp_setup and fp_final have nothing
/// beside them to multiply with, so they are searched state by state.
class Attempt {
 public:
  Attempt(Explorer& explorer, OwnershipGuess& ownership, MmuValues& mmu_values, Report& report,
          const std::function<void(const Report&)>& on_report)
      : explorer_(&explorer),
        report_(&report),
        on_report_(&on_report),
        earlier_effort_(report.stats.effort()),
        setup_(explorer, {.is_edge = is_past_setup}),
        final_(explorer, {}),
        layout_(explorer.start(), ownership, mmu_values, explorer.reduces()),
        relations_(explorer, layout_),
        forest_(explorer.start().budget()),
        saturation_(layout_, relations_, forest_, [this] { poll(); }),
        inspector_(layout_, relations_, forest_) {}

  void run() {
    report_->has_violation = false;
    setup_.add_root(explorer_->start());
    if (goes_wrong(setup_))
      return explorer_->conclude(setup_.route_to_violation().steps, setup_.violation());
    for (const Id start : setup_.edge()) starts_.push_back(layout_.point_of(setup_.state(start)));
    std::optional<Point> culprit;
    try {
      saturate();
      is_saturated_ = true;
      culprit = bad_standstill();
      if (!culprit) return report();
    } catch (const Violated&) {  // NOLINT(bugprone-empty-catch): the tracer will find where
    } catch (const Refusal&) {   // NOLINT(bugprone-empty-catch): it may lie beyond a hazard
    }
    report_->has_violation = true;
    // A broken claim has only lost runs, so this one stands.
    (*on_report_)(*report_);
    report();
    conclude(Tracer(layout_, forest_, saturation_, inspector_).trace(starts_, culprit));
  }

  /// Whether it has come to all the states that its claims allow.
  [[nodiscard]] bool is_saturated() const { return is_saturated_; }

 private:
  bool goes_wrong(BreadthFirst& search) {
    while (search.advance()) report();
    report();
    if (search.expanded() > 1) search.look_for_livelock();
    return search.violation() != Violation::none;
  }

  void saturate() {
    for (const Point& start : starts_) saturation_.add(start);
    const auto look_for_hazards = [&] {
      for (Id shared = 0; shared < saturation_.reached().size(); ++shared) {
        if (inspector_.has_hazard(shared, saturation_.reached()[shared])) throw Violated{};
      }
    };
    // Now and then, as the states beyond a hazard may be endless.
    for (std::uint64_t next_look = 0; saturation_.advance();) {
      if (forest_.work() < next_look) continue;
      look_for_hazards();
      next_look = 4 * forest_.work();
    }
    look_for_hazards();
  }

  /// One that is a deadlock, or from which fp_final goes wrong.
  std::optional<Point> bad_standstill() {
    const Cycles cycles(explorer_->graph());
    const auto deadlocked =
        inspector_.find_standstill(saturation_.reached(), cycles, [&](const State& at) {
          ++standstills_;
          poll();
          if (at.statement(0).stage == Stage::returned &&
              at.statement(0).kind == Statement::Kind::begin && can_run(at, 0)) {
            final_.add_root(at);
            ++final_roots_;
          }
          return is_deadlocked(at) || cycles.is_livelock(at);
        });
    if (deadlocked) return layout_.point_of(*deadlocked);
    if (goes_wrong(final_)) return layout_.point_of(final_.route_to_violation().root);
    return std::nullopt;
  }

  /// Takes the trail's transitions on whole states, and searches from where it ends.
  void conclude(const Trail& trail) {
    report();
    const auto start = std::ranges::find(starts_, trail.start) - starts_.begin();
    const Id id = setup_.edge().at(static_cast<std::size_t>(start));
    Schedule schedule = setup_.route_to(id).steps;
    State state = setup_.state(id);
    for (const auto& [cpu, point] : trail.steps) {
      const Violation kind = relations_.follow(state, cpu, point, schedule);
      report();
      if (kind != Violation::none) return explorer_->conclude(schedule, kind);
    }
    if (!is_deadlocked(state) && Cycles(explorer_->graph()).is_livelock(state))
      return explorer_->conclude(schedule, Violation::deadlock);
    // A global entry can look foreign beside blank MMUs, and not be.
    constexpr Id furthest = 1'000'000;
    BreadthFirst rest(*explorer_, {});
    rest.add_root(state);
    while (rest.advance() && rest.expanded() < furthest) report();
    report();
    if (rest.violation() == Violation::none) throw GiveUp("a hazard depends on several MMUs");
    append(schedule, rest.route_to_violation().steps);
    explorer_->conclude(schedule, rest.violation());
  }

  void poll() {
    constexpr unsigned interval = 1024;
    if (++polls_ % interval == 0) report(true);
  }

  /// With `may_go_on`, nothing is about to rely on the claims.
  void report(bool may_go_on = false) {
    // Measured against the explicit search's time for one state.
    constexpr std::uint64_t edges_per_state = 100;
    const std::uint64_t one_by_one = setup_.stats().states + final_.stats().states;
    report_->stats = {
        .states = capped_sum(saturation_.states(), one_by_one - starts_.size() - final_roots_),
        .transitions =
            relations_.learned() + setup_.stats().transitions + final_.stats().transitions,
        .strategy = Strategy::diagram,
        .diagram_effort = earlier_effort_ + one_by_one + standstills_ + (relations_.learned() / 2) +
                          ((forest_.work() + polls_) / edges_per_state)};
    if (explorer_->claim_broken()) {
      // Claims break one place after another, so going on for a while saves many restarts.
      const std::uint64_t effort = report_->stats.effort() - earlier_effort_;
      constexpr std::uint64_t longest_delay = 600'000;
      restart_at_ = std::min(restart_at_, effort + std::min(4 * effort, longest_delay));
      if (!may_go_on || effort >= restart_at_) throw ClaimBroken{};
    }
    explorer_->start().budget().check();
    (*on_report_)(*report_);
  }

  Explorer* explorer_;
  Report* report_;
  const std::function<void(const Report&)>* on_report_;
  std::uint64_t earlier_effort_;
  BreadthFirst setup_;
  BreadthFirst final_;
  Layout layout_;
  Relations relations_;
  Forest forest_;
  Saturation saturation_;
  Inspector inspector_;
  std::vector<Point> starts_;
  std::uint64_t final_roots_ = 0;
  std::uint64_t standstills_ = 0;
  std::uint64_t polls_ = 0;
  std::uint64_t restart_at_ = UINT64_MAX;
  bool is_saturated_ = false;
};

}  // namespace

std::optional<std::string> obstacle(const System& system) {
  if (system.uses(Primitive::migratable)) return "the scenario's tasks move";
  if (system.uses(Primitive::call_after_grace_period)) return "the scenario uses call_rcu()";
  if (system.uses(Primitive::translate)) return "what is cached steers the scenario's accesses";
  return std::nullopt;
}

void search(Explorer& explorer, const std::function<void(const Report&)>& on_report) {
  OwnershipGuess ownership(*explorer.system().program, explorer.start().cpus());
  MmuValues mmu_values(explorer.start().budget());
  bool is_in_order = explorer.system().platform.memory != MemoryModel::sc && explorer.reduces();
  for (Report report;; explorer.withdraw_claims()) {
    explorer.reordering().keep_in_order(is_in_order);
    explorer.redivide(ownership.current());
    std::optional<Attempt> attempt;
    try {
      attempt.emplace(explorer, ownership, mmu_values, report, on_report).run();
      if (explorer.has_concluded() || !std::exchange(is_in_order, false)) return;
    } catch (const OwnershipChanged&) {  // NOLINT(bugprone-empty-catch): the next try knows more
    } catch (const ClaimBroken&) {
      // A try in order is only there to teach, and this one has little left.
      is_in_order = is_in_order && !attempt.value().is_saturated();
    }
  }
}

}  // namespace flushproof::props::diagram
