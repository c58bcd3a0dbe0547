#include "run/reduction/guesses.hpp"

#include <utility>

namespace flushproof::props {

const std::set<std::uint64_t>& Guesses::for_read(const Read& read, std::uint64_t latest) {
  Known& known = reads_[read];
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
  claim_broken_ = (known.values.insert(value).second && known.is_claimed) || claim_broken_;
}

void Guesses::note_write(Cpu cpu, Address address, std::uint64_t old, std::uint64_t value) {
  if (old != value) writes_[address].emplace(old, value, cpu);
}

void Guesses::withdraw_claims() {
  for (auto& row : reads_) row.second.is_claimed = false;
  claim_broken_ = false;
}

}  // namespace flushproof::props
