// What the generators of programs have in common.
#pragma once

#include <random>
#include <string>

#include "tests/support/process.hpp"

namespace flushproof::test {

/// In a rule, @ and a letter stand for whatever symbol() makes of that letter.
class Grammar {
 public:
  explicit Grammar(std::uint64_t seed) : random_(seed) {}
  virtual ~Grammar() = default;
  Grammar(const Grammar&) = delete;
  Grammar& operator=(const Grammar&) = delete;
  Grammar(Grammar&&) = delete;
  Grammar& operator=(Grammar&&) = delete;

  /// The `count` programs, and an fp_main that runs the one that the variable `which` names.
  std::string programs(unsigned count) {
    std::string text;
    std::string main = "void fp_main(unsigned int cpu) { switch (which) {\n";
    for (unsigned i = 0; i < count; ++i) {
      const std::string name = "program_" + std::to_string(i);
      text += program(name);
      main += "case " + std::to_string(i) + ": " + name + "(cpu); break;\n";
    }
    return text + main + "} }\n";
  }

 protected:
  virtual std::string program(const std::string& name) = 0;
  virtual std::string symbol(char letter, unsigned depth) = 0;

  std::uint64_t below(std::uint64_t bound) { return random_() % bound; }
  std::string pick(const Words& rules) { return rules[below(rules.size())]; }

  std::string expand(const std::string& rule, unsigned depth = 0) {
    std::string text;
    for (std::size_t i = 0; i < rule.size(); ++i)
      text += rule[i] == '@' ? symbol(rule[++i], depth) : std::string(1, rule[i]);
    return text;
  }

 private:
  std::mt19937_64 random_;
};

/// An fp_final with a cover for each value of `state` modulo `outcomes`.
inline std::string final_covers(const std::string& state, int outcomes) {
  std::string text =
      "void fp_final(void) {\nswitch ((" + state + ") % " + std::to_string(outcomes) + ") {\n";
  for (int outcome = 0; outcome < outcomes; ++outcome)
    text += "case " + std::to_string(outcome) + ": fp_cover(\"outcome\"); break;\n";
  return text + "} }\n";
}

}  // namespace flushproof::test
