// A thread as a list of words, and back.
#include "run/interpreter/thread.hpp"

namespace flushproof::props {
namespace {

void put_list(Packed& packed, const std::vector<std::uint64_t>& words) {
  packed.push_back(words.size());
  packed.insert(packed.end(), words.begin(), words.end());
}

std::vector<std::uint64_t> take_list(Packed::const_iterator& word) {
  const auto size = static_cast<std::ptrdiff_t>(*word++);
  word += size;
  return {word - size, word};
}

/// A task is never switched in a handler.
void put_mode(Packed& packed, const Hart<Concrete>& mode) {
  packed.insert(packed.end(),
                {mode.user ? 1U : 0U, mode.space, mode.irqs_off ? 1U : 0U, mode.preempt_count});
}

Hart<Concrete> take_mode(Packed::const_iterator& word) {
  return {*word++ != 0, *word++, *word++ != 0, *word++, false, false, 0};
}

/// `put_row()` adds a row, and says whether it did.
template <class Rows, class PutRow>
void put_rows(Packed& packed, const Rows& rows, const PutRow& put_row) {
  const std::size_t count = packed.size();
  packed.push_back(0);
  for (const auto& row : rows) {
    if (put_row(row)) ++packed[count];
  }
}

}  // namespace

Thread::Thread(const System& system, Budget& budget, const Packed& packed)
    : system_(&system), budget_(&budget), cpu_(static_cast<Cpu>(packed.front())) {
  // A real kernel's stacks are deep, and growing them frame by frame would be most of a step's
  // work.
  constexpr std::size_t deep_stack = 4096;
  if (program().has_races) registers_.reserve(deep_stack);
  auto word = packed.begin() + 1;
  for (std::uint64_t tasks = *word++; tasks > 0; --tasks) {
    preempted_.push_back({take_list(word), take_mode(word), *word++ != 0});
  }
  for (std::uint64_t tasks = *word++; tasks > 0; --tasks) departed_.push_back(take_list(word));
  unpack_task(word);
}

Packed Thread::pack() const {
  Packed packed{cpu_, preempted_.size()};
  for (const Preempted& preempted : preempted_) {
    put_list(packed, preempted.task);
    put_mode(packed, preempted.mode);
    packed.push_back(preempted.has_returned ? 1 : 0);
  }
  packed.push_back(departed_.size());
  for (const Packed& task : departed_) put_list(packed, task);
  const Packed running = pack_task();
  packed.insert(packed.end(), running.begin(), running.end());
  return packed;
}

Packed Thread::identity() const {
  Packed packed = pack();
  packed.push_back(static_cast<std::uint64_t>(statement_.kind));
  return packed;
}

void Thread::unpack_task(Reader word) {
  frames_.clear();
  registers_.clear();
  register_sources_.clear();
  task_ = static_cast<Cpu>(*word++);
  stage_ = static_cast<Stage>(*word++);
  for (std::uint64_t frames = *word++; frames > 0; --frames) {
    const std::uint64_t site = *word++;
    push(static_cast<std::uint32_t>(site >> 32), static_cast<Level>(*word / 2));
    Frame& frame = frames_.back();
    frame.is_move = *word++ % 2 != 0;
    frame.pc = static_cast<std::uint32_t>(site);
    for (const Register live : instruction_of(frame).live) {
      registers_[frame.base + live] = {*word++, *word++};
      if (tracks_sources()) pass_sources(frame.base + live, take_list(word));
    }
  }
  for (auto* table : {&locals_.cells, &locals_.initialised, &rounds_, &kept_}) {
    *table = {};
    for (std::uint64_t rows = *word++; rows > 0; --rows, word += 2) table->set(word[0], word[1]);
  }
  has_stepped_ = *word++;
  local_sources_.clear();
  for (std::uint64_t rows = *word++; rows > 0; --rows) {
    const Address address = *word++;
    local_sources_[address] = {*word++, take_list(word)};
  }
  doom_ = {};
  if (tracks_sources()) {
    unsettled_ = take_list(word);
    behind_ = take_list(word);
    control_ = take_list(word);
    const std::uint64_t function = *word++;
    if (function != no_index) {
      doom_ = {{static_cast<std::uint32_t>(*word++), static_cast<std::uint32_t>(*word++)},
               static_cast<std::uint32_t>(function),
               take_list(word)};
    }
  }
  locks_.clear();
  for (std::uint64_t rows = *word++; rows > 0; --rows, word += 2) {
    locks_.emplace_back(static_cast<Level>(word[0]), word[1]);
  }
  const std::uint64_t ledger = *word++;
  ledger_ = ledger == 0 ? Ledger{} : system_->profile->ledger(ledger);
  mobility_ = {.pins = *word++};
  if (const Address function = *word++; function != 0) {
    mobility_.call = {function, *word++, *word++};
    mobility_.moves = *word++;
    mobility_.mode = take_mode(word);
  }
}

Packed Thread::pack_task() const {
  Packed packed{task_, static_cast<std::uint64_t>(stage_), frames_.size()};
  std::vector<std::uint64_t> pointed_at;
  for (const Frame& frame : frames_) {
    packed.push_back(std::uint64_t{frame.function} << 32 | frame.pc);
    packed.push_back((static_cast<std::uint64_t>(frame.entered_as) * 2) + (frame.is_move ? 1 : 0));
    for (const Register live : instruction_of(frame).live) {
      const Value<>& value = registers_[frame.base + live];
      packed.insert(packed.end(), {value.bits, value.undefined});
      if (in_stack(value.bits)) pointed_at.push_back(value.bits >> object_shift);
      if (!tracks_sources()) continue;
      const auto sources = register_sources_.find(frame.base + live);
      put_list(packed, sources == register_sources_.end() ? Sources{} : sources->second);
    }
  }
  // The address of a private local is only ever in registers, so without one the local is dead.
  std::ranges::sort(pointed_at);
  const auto is_live = [&](Address address) {
    return std::ranges::binary_search(pointed_at, address >> object_shift);
  };
  for (const auto* table : {&locals_.cells, &locals_.initialised, &rounds_, &kept_}) {
    put_rows(packed, *table, [&](const auto& row) {
      if (table != &rounds_ && table != &kept_ && !is_live(row.first)) return false;
      packed.insert(packed.end(), {row.first, row.second});
      return true;
    });
  }
  packed.push_back(has_stepped_);
  put_rows(packed, local_sources_, [&](const auto& row) {
    const Local* local = program().local_at(row.first);
    if (local != nullptr && !local->escapes && !is_live(row.first)) return false;
    packed.insert(packed.end(), {row.first, row.second.size});
    put_list(packed, row.second.sources);
    return true;
  });
  if (tracks_sources()) {
    put_list(packed, unsettled_);
    put_list(packed, behind_);
    put_list(packed, control_);
    packed.push_back(doom_.function);
    if (doom_.function != no_index) {
      packed.insert(packed.end(), {doom_.where.file, doom_.where.line});
      put_list(packed, doom_.awaited);
    }
  }
  packed.push_back(locks_.size());
  for (const auto& [holder, address] : locks_) {
    packed.insert(packed.end(), {static_cast<std::uint64_t>(holder), address});
  }
  packed.insert(packed.end(), {ledger_.id, mobility_.pins, mobility_.call[0]});
  if (mobility_.call[0] != 0) {
    packed.insert(packed.end(), {mobility_.call[1], mobility_.call[2], mobility_.moves});
    put_mode(packed, mobility_.mode);
  }
  return packed;
}

std::vector<std::uint64_t> Thread::positions() const {
  std::uint64_t seed = hash_mix(hash_mix(1, cpu_), static_cast<std::uint64_t>(stage_));
  if (system_->platform.memory == MemoryModel::sc) return {seed};
  std::vector<std::uint64_t> all;
  for (const Frame& frame : frames_) {
    if (frame.entered_as != Level::task || frame.is_move) all.push_back(seed);
    seed = hash_mix(seed, std::uint64_t{frame.function} << 32 | frame.pc);
    for (const Register live : instruction_of(frame).live)
      seed = hash_mix(seed, registers_[frame.base + live].bits);
  }
  all.push_back(seed);
  return all;
}

}  // namespace flushproof::props
