#include "solver/path.hpp"

namespace flushproof::solver {
namespace {

std::vector<std::uint64_t> place_of(const Path& path) {
  std::vector<std::uint64_t> place{static_cast<std::uint64_t>(path.stage)};
  for (const Frame& frame : path.frames) {
    place.push_back(frame.function);
    for (const Lap& lap : frame.laps) place.insert(place.end(), {lap.loop.header, lap.round});
    place.push_back(frame.pc);
  }
  return place;
}

void merge_frames(Frame& frame, const Truth& condition, const Frame& other) {
  for (std::size_t i = 0; i < frame.registers.size(); ++i) {
    frame.registers[i] = choose_value<Symbolic>(condition, frame.registers[i], other.registers[i]);
  }
  for (std::size_t i = 0; i < frame.laps.size(); ++i) {
    Lap& lap = frame.laps[i];
    lap.uncounted = std::min(lap.uncounted, other.laps[i].uncounted);
    lap.exit_was_constant = lap.exit_was_constant && other.laps[i].exit_was_constant;
    lap.forked = lap.forked || other.laps[i].forked;
  }
}

void merge_paths(Path& path, const Path& other) {
  // Values are chosen by what tells the two apart, whatever led up to that.
  const Fork fork = fork_of(path.guard, other.guard);
  for (std::size_t i = 0; i < path.frames.size(); ++i)
    merge_frames(path.frames[i], fork.first, other.frames[i]);
  merge(path.locals, fork.first, other.locals);
  path.in_first_block = ite(fork.first, path.in_first_block, other.in_first_block);
  path.only_moved_right = ite(fork.first, path.only_moved_right, other.only_moved_right);
  path.has_stopped = ite(fork.first, path.has_stopped, other.has_stopped);
  path.block.committed = path.block.committed || other.block.committed;
  for (const Instruction* step : other.last_steps) {
    if (std::ranges::count(path.last_steps, step) == 0) path.last_steps.push_back(step);
  }
  path.guard = fork.common && (fork.first || fork.second);
}

}  // namespace

std::vector<Loop> loops_of(const Function& function) {
  std::map<std::uint32_t, std::uint32_t> last_of;
  for (std::uint32_t pc = 0; pc < function.code.size(); ++pc) {
    for (const std::uint32_t target : function.code[pc].jump_targets()) {
      if (target <= pc) last_of[target] = pc;
    }
  }
  // With goto, two loops can overlap. The earlier one then takes in the later.
  std::vector<Loop> loops;
  for (auto [header, last] : last_of | std::views::reverse) {
    for (const Loop& later : loops | std::views::reverse) {
      if (later.header <= last) last = std::max(last, later.last);
    }
    loops.push_back({header, last});
  }
  std::ranges::reverse(loops);
  return loops;
}

void Frame::find_laps(const std::vector<Loop>& loops) {
  std::erase_if(laps, [&](const Lap& lap) { return !lap.loop.contains(pc); });
  for (const Loop& loop : loops) {
    if (loop.contains(pc) && (laps.empty() || loop.header > laps.back().loop.header))
      laps.push_back({.loop = loop});
  }
}

void Frontier::add(Path path) {
  if (is_zero(path.guard)) return;
  auto place = place_of(path);
  if (const auto there = paths_.find(place); there != paths_.end())
    return merge_paths(there->second, path);
  paths_.emplace(std::move(place), std::move(path));
}

Path Frontier::take_first() { return std::move(paths_.extract(paths_.begin()).mapped()); }

}  // namespace flushproof::solver
