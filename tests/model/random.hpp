// Random machines and operations. A script is a list of plain numbers, so RapidCheck can shrink it.
#pragma once

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <array>
#include <cstdint>
#include <vector>

#include "rig.hpp"

namespace flushproof::test {

/// Reads one number as a series of small choices.
class Dice {
 public:
  explicit Dice(std::uint64_t number) : rest_(number) {}

  std::uint64_t below(std::uint64_t bound) { return std::exchange(rest_, rest_ / bound) % bound; }
  bool flip() { return below(2) == 1; }

  template <class T, std::size_t Size>
  T among(const std::array<T, Size>& options) {
    return options.at(below(Size));
  }

 private:
  std::uint64_t rest_;
};

using Script = std::vector<std::uint64_t>;

/// Any 64 bits, whatever RapidCheck's size.
rc::Gen<std::uint64_t> numbers();
rc::Gen<Script> scripts(std::size_t max_length);
/// The same script for the same seed.
Script sample_script(std::uint64_t seed, std::size_t length);

/// Three CPUs, of which 0 and 1 are siblings; any architecture, and any assumptions.
Options random_options(Dice dice);

/// Builds two address spaces and runs them, for `random_move` to disturb.
std::vector<std::pair<Cpu, Op<>>> opening_moves();

/// An operation of any kind, and the CPU to perform it. It may be blocked or be a violation, but
/// is never refused.
std::pair<Cpu, Op<>> random_move(const Rig& rig, Dice dice);

}  // namespace flushproof::test
