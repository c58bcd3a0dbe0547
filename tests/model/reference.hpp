// A plain machine to compare the model with. It caches nothing until it is told to fill, may evict
// at any time, and has one function per instruction of R5's table. It uses none of the model.
#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <utility>
#include <vector>

namespace reference {

using Number = std::uint64_t;
/// An operand of a flush. Empty means all.
using Operand = std::optional<Number>;

inline constexpr Number fan_out = 512;

enum class Isa : std::uint8_t { riscv, x86, arm64 };

struct Slot {
  Number target = 0;
  bool writable = false;
  bool global = false;
};

/// A line of a TLB (depth 0) or of a walk cache.
struct Line {
  unsigned depth = 0;
  /// The leading digits of the page numbers that it serves, in base `fan_out`.
  Number prefix = 0;
  Operand asid{};  // empty if it is global
  Number target = 0;
  bool writable = false;

  auto operator<=>(const Line&) const = default;

  [[nodiscard]] bool serves(Operand page_number) const {
    if (!page_number) return true;
    Number digits = *page_number;
    for (unsigned i = 0; i < depth; ++i) digits /= fan_out;
    return digits == prefix;
  }
};

struct Config {
  Isa isa = Isa::riscv;
  unsigned depth = 2;
  std::vector<unsigned> core_of{};
  bool flushes_reach_siblings = false;
  bool hits_reach_siblings = false;
  bool has_tce = false;
};

class Computer {
 public:
  explicit Computer(Config config) : config_(std::move(config)), cpus_(config_.core_of.size()) {}

  void write(Number table, Number index, const Slot& slot) {
    tables_[table].erase(index);
    if (slot.target != 0) tables_[table].emplace(index, slot);
  }

  void set_root(unsigned cpu, Number root, Number asid, bool flush) {
    cpus_[cpu].root = root;
    cpus_[cpu].asid = asid;
    if (flush) drop(cpu, [&](const Line& line) { return line.asid == asid; });
  }

  void flush(unsigned cpu, Operand asid, Operand page, bool leaf_only) {
    if (config_.isa == Isa::riscv) {
      sfence_vma(cpu, asid, page);
    } else if (config_.isa == Isa::arm64) {
      tlbi(cpu, asid, page, leaf_only);
    } else if (page && (!asid || asid == cpus_[cpu].asid)) {
      invlpg(cpu, *page);
    } else {
      invpcid(cpu, asid, page);
    }
  }

  /// The lines that one read of one table could add now.
  [[nodiscard]] std::vector<Line> fillable(unsigned cpu) const {
    std::vector<Line> found;
    for (const Line& start : walk_starts(cpu)) {
      const auto table = tables_.find(start.target);
      if (table == tables_.end()) continue;
      for (const auto& [index, slot] : table->second) {
        const bool leaf = start.depth == 1;
        const bool global =
            config_.isa == Isa::riscv ? slot.global || !start.asid : slot.global && leaf;
        const Line line{start.depth - 1, (start.prefix * fan_out) + index,
                        global ? Operand{} : cpus_[cpu].asid, slot.target, leaf && slot.writable};
        if (!cpus_[cpu].lines.contains(line)) found.push_back(line);
      }
    }
    return found;
  }

  void fill(unsigned cpu, const Line& line) { cpus_[cpu].lines.insert(line); }
  void evict(unsigned cpu, Line line) { cpus_[cpu].lines.erase(line); }
  [[nodiscard]] const std::set<Line>& lines(unsigned cpu) const { return cpus_[cpu].lines; }

 private:
  struct Processor {
    Number root = 0;
    Number asid = 0;
    std::set<Line> lines;
  };

  [[nodiscard]] bool reaches(unsigned cpu, unsigned other, bool siblings_too) const {
    return cpu == other || (siblings_too && config_.core_of[cpu] == config_.core_of[other]);
  }

  [[nodiscard]] std::vector<Line> walk_starts(unsigned cpu) const {
    const Processor& self = cpus_[cpu];
    std::vector<Line> starts{{config_.depth, 0, self.asid, self.root, false}};
    for (unsigned other = 0; other < cpus_.size(); ++other) {
      if (!reaches(cpu, other, config_.hits_reach_siblings)) continue;
      for (const Line& line : cpus_[other].lines) {
        if (line.depth > 0 && (!line.asid || line.asid == self.asid)) starts.push_back(line);
      }
    }
    return starts;
  }

  template <class Predicate>
  void drop(unsigned cpu, const Predicate& matches) {
    for (unsigned other = 0; other < cpus_.size(); ++other) {
      if (reaches(cpu, other, config_.flushes_reach_siblings)) {
        std::erase_if(cpus_[other].lines, matches);
      }
    }
  }

  void sfence_vma(unsigned cpu, Operand asid, Operand page) {
    drop(cpu, [&](const Line& line) {
      return (!asid || line.asid == asid) && (!page || (line.depth == 0 && line.serves(page)));
    });
  }

  void invlpg(unsigned cpu, Number page) {
    drop(cpu, [&](const Line& line) {
      const bool current = line.asid == cpus_[cpu].asid;
      if (line.depth > 0) return current && (!config_.has_tce || line.serves(page));
      return line.serves(page) && (current || !line.asid);
    });
  }

  void invpcid(unsigned cpu, Operand asid, Operand page) {
    drop(cpu, [&](const Line& line) { return (!asid || line.asid == asid) && line.serves(page); });
  }

  void tlbi(unsigned cpu, Operand asid, Operand page, bool last_level) {
    drop(cpu, [&](const Line& line) {
      if (!page) return !asid || line.asid == asid;
      if (last_level && line.depth > 0) return false;
      return line.serves(page) && (!asid || !line.asid || line.asid == asid);
    });
  }

  Config config_;
  std::map<Number, std::map<Number, Slot>> tables_;
  std::vector<Processor> cpus_;
};

}  // namespace reference
