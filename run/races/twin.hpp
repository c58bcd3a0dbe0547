// Another version of a race's program, run in step with it.
//
// A search knows a thread only by the statements that it comes to. If the twin's threads, given the
// same answers and interrupts, come to the same ones, a search of the twin would be the very same
// search. So a patch that only rearranges private work needs no second one. The twin may
// also wait while the program merely reads its CPU's mode or a ghost, as a debugging check does.
#pragma once

#include <initializer_list>

#include "run/interpreter/thread.hpp"
#include "run/state/tables.hpp"

namespace flushproof::props {

/// Both programs have the same addresses and locals, and their set-ups leave the same machine.
class Twin {
 public:
  /// `changed` is by function. Both must outlive this.
  Twin(const Program& program, const std::vector<bool>& changed)
      : program_(&program), changed_(&changed), profile_(program) {}

  /// Whether it has done something else, in a run that can happen.
  [[nodiscard]] bool has_parted() const { return has_parted_; }
  /// It has all that the twin has run of the changed functions.
  Profile& profile() { return profile_; }

  /// A thread has called the function, or has been taken up again within it.
  void note_frame(std::uint32_t function) {
    has_met_change_ = has_met_change_ || (*changed_)[function];
  }

 private:
  friend class TwinThreads;

  const Program* program_;
  const std::vector<bool>* changed_;
  Profile profile_;
  bool has_met_change_ = false;
  bool has_parted_ = false;
};

/// The twin of each thread of one search. A thread that would need two counts as parting.
class TwinThreads {
 public:
  struct Step {
    Id from = 0;
    Id to = 0;
    const Thread* result = nullptr;
    /// It has carried out its statement.
    bool is_resumed = false;
  };
  using Edit = std::function<void(Thread&, Thread&)>;

  /// `edit` has just made one thread take its step, or two theirs.
  void follow(const System& system, Budget& budget, const Interner<Packed>& threads,
              std::initializer_list<Step> steps, const Edit& edit);

 private:
  struct Pairing {
    /// Empty if it is like its thread, as those at the start are.
    Packed twin{};
    bool waits = false;

    friend bool operator==(const Pairing&, const Pairing&) = default;
  };

  bool keeps_step(const System& system, Budget& budget, const Interner<Packed>& threads,
                  std::span<const Step> steps, const Edit& edit);
  /// False if the thread has another.
  bool pair(Id thread, const Pairing& pairing);

  /// By thread.
  std::vector<std::optional<Pairing>> pairings_;
  bool is_lost_ = false;
};

}  // namespace flushproof::props
