#include "run/vacuity.hpp"

#include <functional>

namespace flushproof::props {
namespace {

/// The threads that stand at one operation of one line, on one CPU.
struct Group {
  Cpu cpu = 0;
  const Statement* statement = nullptr;
  std::vector<Id> threads{};
};

class Vacuity {
 public:
  Vacuity(const Program& program, const ThreadGraph& graph, const Uses& uses)
      : program_(&program),
        graph_(&graph),
        uses_(&uses),
        promises_(groups_of<op::Promise>()),
        entries_(groups_of<op::EnterUser>()) {
    for (const Group& free : groups_of<op::Free>())
      freed_.insert(allocation_of(free.statement->as<op::Free>()->page));
    for (Cpu cpu = 0; cpu < uses.cpus.size(); ++cpu) {
      if (uses.cpus[cpu].has_root) with_root_.insert(cpu);
    }
    for (const ThreadNode& node : graph) {
      const auto* load = node.statement->as<op::LoadRoot>();
      const auto* stage = node.statement->as<op::StageRoot>();
      if ((load != nullptr && load->root != 0) || (stage != nullptr && stage->root != 0))
        with_root_.insert(node.cpu);
    }
  }

  void judge(Outcome& outcome) const {
    std::vector<Flaw> flaws;
    flaws.reserve(promises_.size());
    for (const Group& promise : promises_)
      flaws.push_back(uses_->cpus[promise.cpu].has_retired ? Flaw::none : Flaw::nothing_retired);
    for (const Group& retire : groups_of<op::Retire>()) follow(retire, flaws, outcome);
    for (const Group& write : groups_of<op::WriteCode>()) follow(write, flaws, outcome);

    for (std::size_t i = 0; i < promises_.size(); ++i) {
      const std::uint32_t cover = promises_[i].statement->cover;
      if (cover == no_index) continue;
      Flaw& known = outcome.promises[cover];
      if (known != Flaw::none)
        known = std::max(known, flaws[i] == Flaw::none ? flaw_of_use(promises_[i]) : flaws[i]);
    }
    for (const auto& [cover, flaw] : outcome.promises) {
      if (flaw != Flaw::none) outcome.cover_hits[cover] = 0;
    }
    outcome.ending = ending();
  }

 private:
  template <class Operation>
  [[nodiscard]] std::vector<Group> groups_of() const {
    std::vector<Group> groups;
    for (Id id = 0; id < graph_->size(); ++id) {
      const ThreadNode& node = (*graph_)[id];
      const auto* operation = node.statement->as<Operation>();
      if (operation == nullptr) continue;
      const auto group = std::ranges::find_if(groups, [&](const Group& it) {
        return it.cpu == node.cpu && it.statement->where == node.statement->where &&
               it.statement->cover == node.statement->cover &&
               *it.statement->as<Operation>() == *operation;
      });
      (group != groups.end() ? *group : groups.emplace_back(Group{node.cpu, node.statement}))
          .threads.push_back(id);
    }
    return groups;
  }

  /// The threads that `from` may come to, but not by way of leaving user mode if it `stays`.
  [[nodiscard]] std::vector<bool> after(std::vector<Id> from, bool stays = false) const {
    std::vector<bool> reached(graph_->size());
    while (!from.empty()) {
      const ThreadNode& node = (*graph_)[from.back()];
      from.pop_back();
      for (const auto& [next, link] : node.next) {
        const bool leaves = link != Link::detour && node.statement->as<op::LeaveUser>() != nullptr;
        if (reached[next] || (stays && leaves)) continue;
        reached[next] = true;
        from.push_back(next);
      }
    }
    return reached;
  }

  static bool is_among(const Group& group, const std::vector<bool>& reached) {
    return std::ranges::any_of(group.threads, [&](Id id) { return reached[id]; });
  }

  /// What a promise for `root` makes of a retire, or of a write of code.
  [[nodiscard]] Flaw flaw_of_pair(const Statement& retiring, Address root) const {
    if (const auto* write = retiring.as<op::WriteCode>())
      return uses_->executable.contains(allocation_of(write->page)) ? Flaw::none
                                                                    : Flaw::not_executable;
    const op::Retire& retire = *retiring.as<op::Retire>();
    const Uses::Retired& found = uses_->retired.at({retire.root, retire.va});
    const auto tables = uses_->tables.find(root);
    const bool shares_table =
        tables != uses_->tables.end() &&
        std::ranges::any_of(found.pages, [&](Address it) { return tables->second.contains(it); });
    return root == 0 || root == retire.root || found.is_global || shares_table ? Flaw::none
                                                                               : Flaw::other_space;
  }

  /// From one retire to the promises that may come after it. `flaws` are by promise.
  void follow(const Group& retiring, std::vector<Flaw>& flaws, Outcome& outcome) const {
    bool is_answered = retiring.statement->stage == Stage::setup;
    if (const auto* retire = retiring.statement->as<op::Retire>()) {
      const auto found = uses_->retired.find({retire->root, retire->va});
      if (found == uses_->retired.end()) return;
      is_answered |= std::ranges::any_of(found->second.pages,
                                         [&](Address page) { return freed_.contains(page); });
    }
    const std::vector<bool> reached = after(retiring.threads);
    for (std::size_t i = 0; i < promises_.size(); ++i) {
      if (!is_among(promises_[i], reached)) continue;
      const Flaw flaw =
          flaw_of_pair(*retiring.statement, promises_[i].statement->as<op::Promise>()->root);
      flaws[i] = std::max(flaws[i], flaw);
      is_answered |= flaw != Flaw::other_space;
    }
    Flaw& known = outcome.retires[retiring.statement->where];
    if (is_answered) known = Flaw::none;
  }

  /// Any other CPU may be in user mode at any time that it can be, for all that the graph tells.
  [[nodiscard]] Flaw flaw_of_use(const Group& promise) const {
    const Address root = promise.statement->as<op::Promise>()->root;
    if (uses_->is_used_by_kernel || !groups_of<op::Translate>().empty())
      return with_root_.empty() ? Flaw::no_root : Flaw::none;
    Flaw flaw = Flaw::no_user;
    const auto consider = [&](Cpu cpu, Address space, const std::function<bool()>& is_in_time) {
      if (flaw == Flaw::none || (root != 0 && space != root)) return;
      if (cpu != promise.cpu || program_->moves_tasks || is_in_time())
        flaw = with_root_.contains(cpu) ? Flaw::none : Flaw::no_root;
    };
    for (Cpu cpu = 0; cpu < uses_->cpus.size(); ++cpu) {
      if (const auto& space = uses_->cpus[cpu].user_space)
        consider(cpu, *space, [] { return true; });
    }
    for (const Group& entry : entries_) {
      consider(entry.cpu, entry.statement->as<op::EnterUser>()->root, [&] {
        return is_among(entry, after(promise.threads)) ||
               is_among(promise, after(entry.threads, true));
      });
    }
    return flaw;
  }

  /// The threads that only an edit leads to, such as the halted ones of a diagram's blank state.
  [[nodiscard]] std::set<Id> made_up() const {
    std::set<Id> edited;
    std::set<Id> run_to;
    for (Id id = 0; id < graph_->size() && !program_->moves_tasks; ++id) {
      for (const auto& [next, link] : (*graph_)[id].next) {
        if (next != id) (link == Link::detour ? edited : run_to).insert(next);
      }
    }
    std::erase_if(edited, [&](Id id) { return run_to.contains(id); });
    return edited;
  }

  [[nodiscard]] Ending ending() const {
    const std::set<Id> unreal = made_up();
    std::set<Cpu> resting;
    bool ends_final = !program_->final;
    for (Id id = 0; const ThreadNode& node : *graph_) {
      if (unreal.contains(id++)) continue;
      const Stage stage = node.statement->stage;
      if (node.tasks.rests() && stage != Stage::setup) resting.insert(node.cpu);
      if (stage != Stage::returned && stage != Stage::final) continue;
      for (const auto& next : node.next)
        ends_final = ends_final || (*graph_)[next.first].statement->stage == Stage::done;
    }
    if (resting.size() < uses_->cpus.size()) return Ending::none;
    return ends_final ? Ending::whole : Ending::before_final;
  }

  const Program* program_;
  const ThreadGraph* graph_;
  const Uses* uses_;
  std::vector<Group> promises_;
  std::vector<Group> entries_;
  std::set<Address> freed_;
  std::set<Cpu> with_root_;
};

}  // namespace

void judge_vacuity(const Program& program, const ThreadGraph& graph, const Uses& uses,
                   Outcome& outcome) {
  Vacuity(program, graph, uses).judge(outcome);
}

}  // namespace flushproof::props
