// What a search notes on the side, kept apart for each of its threads.
#pragma once

#include <optional>

#include "run/profile.hpp"
#include "run/system.hpp"

namespace flushproof::props {

/// A copy of a system, whose runs note here which assumptions they consult and what they execute.
class Observations {
 public:
  explicit Observations(const System& original) : original_(&original), system_(original) {
    system_.platform.consulted = &consulted_;
    if (original.profile != nullptr) system_.profile = &profile_.emplace(*original.program);
  }
  ~Observations() = default;
  Observations(const Observations&) = delete;
  Observations& operator=(const Observations&) = delete;
  Observations(Observations&&) = delete;
  Observations& operator=(Observations&&) = delete;

  [[nodiscard]] const System& system() const { return system_; }

  /// Adds them to the original's, on one thread at a time. Costs are not passed on.
  void pass_on() const {
    if (original_->platform.consulted != nullptr) *original_->platform.consulted |= consulted_;
    if (profile_) original_->profile->note_all(profile_->executed());
  }

 private:
  const System* original_;
  Consulted consulted_;
  std::optional<Profile> profile_;
  System system_;
};

}  // namespace flushproof::props
