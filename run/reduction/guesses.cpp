#include "run/reduction/guesses.hpp"

#include <utility>

namespace flushproof::props {

const std::set<std::uint64_t>& Guesses::for_read(const Read& read, std::uint64_t latest) {
  Known& known = reads_[read];
  claims_.make(read.address);
  if (std::exchange(known.is_claimed, true)) return known.values;
  if (read.from || known.values.empty()) known.values.insert(latest);
  for (bool has_grown = overtaken_.contains({read.cpu, read.address});
       std::exchange(has_grown, false);) {
    for (const auto& [old, value, writer] : writes_[read.address]) {
      if (writer != read.cpu && (!read.from || known.values.contains(old)))
        has_grown = known.values.insert(value).second || has_grown;
    }
  }
  return known.values;
}

void Guesses::note_found(const Read& read, std::uint64_t value) {
  overtaken_.emplace(read.cpu, read.address);
  Known& known = reads_[read];
  if (known.values.insert(value).second && std::exchange(known.is_claimed, false))
    claims_.refute(read.address);
}

void Guesses::note_write(Cpu cpu, Address address, std::uint64_t old, std::uint64_t value) {
  if (old != value) writes_[address].emplace(old, value, cpu);
}

void Guesses::withdraw_claims() {
  for (auto& row : reads_) row.second.is_claimed = false;
  claims_.withdraw();
}

}  // namespace flushproof::props
