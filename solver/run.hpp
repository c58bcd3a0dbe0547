// All runs at once: the model's Machine over terms, and the conditions under which things happen.
#pragma once

#include <flushproof/core/state.hpp>
#include <map>
#include <set>

#include "ir/reduction.hpp"
#include "solver/path.hpp"
#include "solver/prover.hpp"
#include "solver/turns.hpp"

namespace flushproof::solver {

/// What the encoding takes for granted until it sees otherwise. It must then begin again.
struct Lessons {
  /// All other cells keep the value that set-up left, so reading one moves both ways. A hart
  /// is here if a handler changes its mode.
  std::set<Resource> written;
  /// The steps that have something visible attached to them.
  std::set<const Instruction*> visible_steps;
};

/// A step that the run takes if `happens`.
struct LoggedStep {
  Truth happens;
  Planned planned;
  Bits answer{};
};

/// Something that ends a run without a verdict.
struct Trouble {
  enum class Kind : std::uint8_t {
    refusal,  ///< the program is misused, or can't be encoded
    unknown,  ///< the check is inconclusive
    bound,
  };

  Kind kind = Kind::refusal;
  std::string text;

  friend auto operator<=>(const Trouble&, const Trouble&) = default;
};

class Run {
 public:
  Run(const Problem& problem, const Assumptions<Symbolic>& assumed, Lessons& lessons);

  [[nodiscard]] const Problem& problem() const { return *problem_; }
  [[nodiscard]] const Program& program() const { return *problem_->program; }
  [[nodiscard]] const Machine<Symbolic>& machine() const { return machine_; }
  const std::vector<Loop>& loops(std::uint32_t function);

  /// While one thread is all there is, it is never stopped, and hazards are checked as it goes.
  [[nodiscard]] bool is_solo() const { return solo_; }
  void end_solo();
  /// Nothing has ended the run.
  [[nodiscard]] const Truth& alive() const { return alive_; }
  /// A solo path's guard leaves out that the run is alive, so that memory keeps its constants.
  [[nodiscard]] Truth reaches(const Truth& guard) const { return solo_ ? alive_ && guard : guard; }

  /// A name that no other free term has.
  std::string fresh_name(const std::string& name);

  void log_step(const Path& path, const Truth& guard, const Planned& planned,
                const Bits& answer = {});
  /// Applies the model's rule where `guard` holds. Throws what the rule throws, changing nothing.
  Effect<Symbolic> perform(const Path& path, const Truth& guard, Cpu cpu, Level level,
                           const Op<Symbolic>& operation);
  [[nodiscard]] Truth would_block(Cpu cpu, Level level, const Op<Symbolic>& operation) const;

  void violate(const Truth& guard) { violation_ = violation_ || reaches(guard); }
  void hit(std::uint32_t cover, const Truth& guard);
  /// Ends the runs of `path` in which `condition` holds. No thread takes another step in them.
  void end(Path& path, const Truth& condition, const std::optional<Trouble>& trouble = {});
  void note(const Trouble& trouble, const Truth& guard);

  [[nodiscard]] Mover mover_of(const Op<Symbolic>& operation, Cpu cpu);
  [[nodiscard]] bool is_visible(const Instruction& step) const {
    return lessons_->visible_steps.contains(&step);
  }
  void learn_visible(const Path& path);
  [[nodiscard]] bool must_begin_again() const { return begin_again_; }

  Turns& turns() { return turns_; }
  /// The operations applied while threads took turns.
  [[nodiscard]] std::uint64_t size() const { return size_; }
  [[nodiscard]] const std::vector<LoggedStep>& log() const { return log_; }
  [[nodiscard]] const std::vector<Truth>& covers() const { return covers_; }
  [[nodiscard]] const std::map<Trouble, Truth>& troubles() const { return troubles_; }
  /// A hazard is a property of a state and a run may stop anywhere, so only the last is checked.
  [[nodiscard]] Truth violation() const;

 private:
  [[nodiscard]] Truth hazard() const;
  bool stays_constant(Resource resource);
  void learn_written(Resource resource);
  void note_uses(const Path& path, const Truth& guard, const Op<Symbolic>& operation,
                 bool paging_changed, bool requests_changed);

  const Problem* problem_;
  Lessons* lessons_;
  Movers movers_;
  Machine<Symbolic> machine_;
  std::map<std::uint32_t, std::vector<Loop>> loops_;
  std::map<std::string, unsigned> names_;
  std::set<Resource> taken_as_constant_;
  bool begin_again_ = false;
  bool solo_ = true;
  Truth alive_ = true;
  Truth alive_after_solo_;
  Truth violation_;
  std::vector<Truth> covers_;
  std::map<Trouble, Truth> troubles_;
  std::vector<LoggedStep> log_;
  Turns turns_;
  std::uint64_t size_ = 0;
};

}  // namespace flushproof::solver
