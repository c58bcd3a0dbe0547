#include "solver/run.hpp"

#include <flushproof/machine.hpp>

#include "ir/load.hpp"

namespace flushproof::solver {
namespace {

template <class T>
bool same_terms(const T& a, const T& b) {
  if constexpr (Record<T>) {
    bool same = true;
    for_each_field(
        [&](const char*, const auto& x, const auto& y) { same = same && same_terms(x, y); }, a, b);
    return same;
  } else if constexpr (std::ranges::range<T>) {
    return std::ranges::equal(a, b, [](const auto& x, const auto& y) { return same_terms(x, y); });
  } else if constexpr (requires { a.second; }) {
    return a.second.same_as(b.second) && a.first == b.first;
  } else {
    return a.same_as(b);
  }
}

/// A copy of one part of the machine, if an operation may touch it.
template <class Part>
class Saved {
 public:
  Saved(Part& part, bool touched)
      : part_(&part), before_(touched ? std::optional(part) : std::nullopt) {}

  void restore() {
    if (before_) *part_ = *before_;
  }

  /// Keeps the change only where `guard` holds, and says whether there was one.
  bool keep_if(const Truth& guard) {
    if (!before_ || same_terms(*part_, *before_)) return false;
    merge(*part_, guard, *before_);
    return true;
  }

 private:
  Part* part_;
  std::optional<Part> before_;
};

/// A thread knows its own level, which spares the rules the cases of the others.
void pin_level(Hart<Symbolic>& hart, Level level) {
  hart.in_firmware = level == Level::firmware;
  if (level != Level::firmware) hart.in_ipi = level == Level::ipi;
}

bool changes_mode(const Op<Symbolic>& operation) {
  return trait_of<&Traits::handler_race, Symbolic>(operation) == HandlerRace::for_mode;
}

/// The encoding keeps Machine::paging as one part.
bool touches_paging(const Footprint& parts) {
  return parts.tables || parts.mmus.any() || parts.broadcasts.any();
}

Platform<Symbolic> open_platform(const Platform<>& plain, const Assumptions<Symbolic>& assumed) {
  return {.arch = plain.arch,
          .cores = plain.cores,
          .levels = plain.levels,
          .assumed = assumed,
          .consulted = plain.consulted};
}

}  // namespace

Run::Run(const Problem& problem, const Assumptions<Symbolic>& assumed, Lessons& lessons)
    : problem_(&problem),
      lessons_(&lessons),
      movers_(*problem.program, problem.platform.switches()),
      machine_(
          load_program(*problem.program, open_platform(problem.platform, assumed), problem.start)),
      covers_(problem.program->covers.size()) {}

const std::vector<Loop>& Run::loops(std::uint32_t function) {
  const auto [known, added] = loops_.try_emplace(function);
  if (added) known->second = loops_of(program().functions[function]);
  return known->second;
}

void Run::end_solo() {
  solo_ = false;
  alive_after_solo_ = alive_;
}

std::string Run::fresh_name(const std::string& name) {
  std::string plain;
  for (const char c : name) {
    plain += std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '.' || c == '@' ? c : '_';
  }
  const unsigned uses = ++names_[plain];
  return uses == 1 ? plain : plain + "~" + std::to_string(uses);
}

void Run::log_step(const Path& path, const Truth& guard, const Planned& planned,
                   const Bits& answer) {
  if (is_zero(guard)) return;
  log_.push_back({reaches(guard), planned, answer});
  turns_.note_step(guard);
  // A CPU's task and its handlers depend on each other.
  turns_.note_use(resource::hart(planned.action.cpu), true, guard, path.in_first_block);
}

Effect<Symbolic> Run::perform(const Path& path, const Truth& guard, Cpu cpu, Level level,
                              const Op<Symbolic>& operation) {
  const Footprint parts = trait_of<&Traits::footprint, Symbolic>(operation, movers_.context());
  Hart<Symbolic>& hart = machine_.harts[cpu];
  const Hart<Symbolic> hart_before = hart;
  Saved memory(machine_.memory, parts.memory);
  Saved paging(machine_.paging, touches_paging(parts));
  Saved requests(machine_.requests, parts.requests.any());

  const bool arrives = std::holds_alternative<op::Interrupt>(operation) ||
                       std::holds_alternative<op::Receive>(operation);
  if (!arrives) pin_level(hart, level);
  const Hart<Symbolic> pinned = hart;
  Effect<Symbolic> effect{};
  try {
    effect = flushproof::perform(machine_, cpu, operation);
  } catch (...) {
    hart = hart_before;
    memory.restore();
    paging.restore();
    requests.restore();
    throw;
  }

  for_each_field(
      [&](const char*, auto& now, const auto& given, const auto& before) {
        now = now.same_as(given) ? before : ite(guard, now, before);
      },
      hart, pinned, hart_before);
  memory.keep_if(guard);
  const bool paging_changed = paging.keep_if(guard);
  const bool requests_changed = requests.keep_if(guard);
  violate(guard && !(effect.violation == Bits{0}));
  if (solo_ && (paging_changed || !same_terms(hart, hart_before))) violate(guard && hazard());
  if (level != Level::task && changes_mode(operation)) learn_written(resource::hart(cpu));
  if (!solo_) note_uses(path, guard, operation, paging_changed, requests_changed);
  return effect;
}

void Run::note_uses(const Path& path, const Truth& guard, const Op<Symbolic>& operation,
                    bool paging_changed, bool requests_changed) {
  const Footprint parts = trait_of<&Traits::footprint, Symbolic>(operation, movers_.context());
  const auto use = [&](Resource resource, bool writes) {
    turns_.note_use(resource, writes, guard, path.in_first_block);
  };
  if (parts.memory || touches_paging(parts) || requests_changed) ++size_;
  if (touches_paging(parts)) use(resource::paging, paging_changed);
  if (parts.requests.any()) use(resource::requests, requests_changed);
  for (Cpu other = 0; other < machine_.cpus(); ++other) {
    if ((parts.harts.named >> other & 1) != 0) use(resource::hart(other), false);
  }

  const auto& access = parts.access;
  if (!access || !parts.memory) return;
  for (const Address end : {access->at.address, access->at.address + access->at.size - 1}) {
    const Resource cell = resource::cell(end);
    use(cell, access->writes);
    if (access->writes) learn_written(cell);
  }
}

Truth Run::would_block(Cpu cpu, Level level, const Op<Symbolic>& operation) const {
  Machine<Symbolic> machine = machine_;
  pin_level(machine.harts[cpu], level);
  return flushproof::perform(machine, cpu, operation).blocked;
}

void Run::hit(std::uint32_t cover, const Truth& guard) {
  if (cover != no_index) covers_[cover] = covers_[cover] || reaches(guard);
}

void Run::note(const Trouble& trouble, const Truth& guard) {
  if (!is_zero(guard)) troubles_[trouble] = troubles_[trouble] || reaches(guard);
}

void Run::end(Path& path, const Truth& condition, const std::optional<Trouble>& trouble) {
  const Truth ends = path.guard && condition;
  if (is_zero(ends)) return;
  if (trouble) note(*trouble, ends);
  // A cut stops the other threads too, so they must get a chance to see what came before it.
  if (trouble && trouble->kind != Trouble::Kind::refusal && path.block.committed)
    learn_visible(path);
  // Ending a run early would keep other threads from steps that they took.
  turns_.note_use(resource::time, true, ends, path.in_first_block);
  alive_ = alive_ && !ends;
  if (!solo_ || condition.is(true)) path.guard = path.guard && !condition;
}

Mover Run::mover_of(const Op<Symbolic>& operation, Cpu cpu) {
  // A CPU's mode and its posted requests are its own, but its handlers may change them too.
  // Only what changes them is held still, so a wait for posted requests still moves.
  const HandlerRace race = trait_of<&Traits::handler_race, Symbolic>(operation);
  if (race == HandlerRace::for_posted_calls && !can_block<Symbolic>(operation))
    return moves::neither;
  if (changes_mode(operation) && !stays_constant(resource::hart(cpu))) return moves::neither;

  const auto* load = std::get_if<op::Load>(&operation);
  if (load == nullptr || in_pool(load->at.address))
    return movers_.of<Symbolic>(operation, !is_zero(machine_.harts[cpu].user));
  for (const Address end : {load->at.address, load->at.address + load->at.size - 1}) {
    if (!stays_constant(resource::cell(end))) return moves::neither;
  }
  return moves::both;
}

bool Run::stays_constant(Resource resource) {
  if (lessons_->written.contains(resource)) return false;
  taken_as_constant_.insert(resource);
  return true;
}

void Run::learn_written(Resource resource) {
  if (lessons_->written.insert(resource).second && taken_as_constant_.contains(resource))
    begin_again_ = true;
}

void Run::learn_visible(const Path& path) {
  for (const Instruction* step : path.last_steps) {
    if (lessons_->visible_steps.insert(step).second) begin_again_ = true;
  }
}

Truth Run::hazard() const {
  Truth found;
  for (Cpu cpu = 0; cpu < machine_.cpus(); ++cpu) {
    for_each_hazard(machine_, cpu, [&](Violation, const Entry&, const Truth& applies) {
      found = found || applies;
    });
  }
  return found;
}

Truth Run::violation() const {
  return solo_ ? violation_ : violation_ || (alive_after_solo_ && hazard());
}

}  // namespace flushproof::solver
