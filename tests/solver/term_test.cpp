// Terms fold, and keep lists of their values. None of that may change what they mean.
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <algorithm>
#include <array>
#include <random>

#include "solver/sat.hpp"

namespace flushproof::test {
namespace {

using solver::Bits;
using solver::satisfy;
using solver::Terms;
using solver::Truth;

/// Random terms, each beside what plain integers give for one setting of the free ones.
class TermPool {
 public:
  explicit TermPool(std::uint64_t seed) : random_(seed) {
    for (const unsigned width : {1U, 2U, 3U, 7U, 10U, 64U}) {
      const Bits free = Bits::free("word" + std::to_string(width), width);
      words.emplace_back(free, random_() & free.ones());
      // Built by hand, as `==` is under test.
      settings.emplace_back(
          Z3_mk_eq(Terms::current().context(), free.term(), Bits{words.back().second}.term()));
    }
    for (const char* name : {"p", "q", "r"}) {
      const auto& [free, value] = truths.emplace_back(Truth::free(name), random_() % 2 == 0);
      settings.push_back(value ? free : !free);
    }
    truths.insert(truths.end(), {{true, true}, {false, false}});
  }

  void add_word() {
    const auto [a, x] = word();
    const auto [b, y] = word();
    const auto [p, holds] = truth();
    const auto add = [&](const Bits& term, std::uint64_t value) {
      words.emplace_back(term, value);
    };
    switch (random_() % 15) {
      case 0: return add(~a, ~x);
      case 1: return add(a + b, x + y);
      case 2: return add(a - b, x - y);
      case 3: return add(a * b, x * y);
      case 4: return add(a & b, x & y);
      case 5: return add(a | b, x | y);
      case 6: return add(a ^ b, x ^ y);
      case 7: return add(a << b, y < 64 ? x << y : 0);
      case 8: return add(a >> b, y < 64 ? x >> y : 0);
      case 9: return add(udiv(a, b), y == 0 ? ~0UL : x / y);
      case 10: return add(urem(a, b), y == 0 ? x : x % y);
      case 11: return add(below(a, b), x < y ? x : 0);
      case 12: return add(ite(p, Bits{1}, Bits{0}), holds ? 1 : 0);
      default: return add(ite(p, a, b), holds ? x : y);
    }
  }

  void add_truth() {
    const auto [a, x] = word();
    const auto [b, y] = word();
    const auto [p, u] = truth();
    const auto [q, v] = truth();
    const auto [r, w] = truth();
    const auto add = [&](const Truth& term, bool value) { truths.emplace_back(term, value); };
    switch (random_() % 8) {
      case 0: return add(!p, !u);
      case 1: return add(p && q, u && v);
      case 2: return add(p || q, u || v);
      case 3: return add(ite(p, q, r), u ? v : w);
      case 4: return add(a == b, x == y);
      case 5: return add(a == Bits{x}, true);
      case 6: return add(ult(a, b), x < y);
      default:
        const solver::Fork fork = fork_of(p && q, p && r);
        add(fork.common && fork.first, u && v);
        add(fork.common && fork.second, u && w);
    }
  }

  std::vector<std::pair<Bits, std::uint64_t>> words;
  std::vector<std::pair<Truth, bool>> truths;
  std::vector<Truth> settings;

 private:
  std::pair<Bits, std::uint64_t> word() {
    constexpr std::array edges{0UL, 1UL, 2UL, 3UL, 5UL, 8UL, 63UL, 64UL, 255UL, 1UL << 63, ~0UL};
    const std::uint64_t constant = edges.at(random_() % edges.size());
    return random_() % 5 < 2 ? std::pair{Bits{constant}, constant}
                             : words[random_() % words.size()];
  }

  std::pair<Truth, bool> truth() { return truths[random_() % truths.size()]; }

  std::mt19937_64 random_;
};

RC_GTEST_PROP(Term, EvaluatesAsPlainIntegersDoAndListsTheValueItHas, ()) {
  const Terms terms;
  TermPool pool(*rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<std::uint64_t>()));
  for (int i = 0; i < 100; ++i) {
    pool.add_word();
    pool.add_truth();
  }
  const solver::Model model = satisfy(pool.settings).value();
  for (const auto& [truth, value] : pool.truths) RC_ASSERT(model(truth) == value);
  for (const auto& [word, value] : pool.words) {
    RC_ASSERT(model(word) == value);
    RC_ASSERT((value & ~word.ones()) == 0UL);
    if (word.is_bounded()) RC_ASSERT(std::ranges::binary_search(word.values(), value));
  }
}

TEST(Term, FoldsConstantsAndListsAWordsValues) {
  const Terms terms;
  const Truth p = Truth::free("p");
  const Bits word = ite(p, Bits{2}, Bits{3}) + Bits{10};
  EXPECT_TRUE(std::ranges::equal(word.values(), std::array{12UL, 13UL}));
  EXPECT_TRUE(is_zero(word >> Bits{4}));
  EXPECT_TRUE(is_zero(word == Bits{14}));
  EXPECT_TRUE(is_zero(p && !p));
  cases(word, [&](std::uint64_t value, const Truth& is) {
    EXPECT_EQ(satisfy({is, p}).has_value(), value == 12);
    EXPECT_EQ(satisfy({is, !p}).has_value(), value == 13);
  });
}

TEST(Term, RefusesToListAnUnboundedWord) {
  const Terms terms;
  const Bits word = ite(Truth::free("p"), Bits::free("x"), Bits{1});
  EXPECT_THROW(cases(word, [](std::uint64_t, const Truth&) {}), solver::Unbounded);
}

TEST(Term, AQuestionIsUnknownWhenTheEffortRunsOut) {
  const Terms terms;
  const Bits x = Bits::free("x", 32);
  const Bits y = Bits::free("y", 32);
  EXPECT_THROW(satisfy({x * y == Bits{0x7fffffffffffffe7}}, {}, 1000), solver::Unknown);
}

}  // namespace
}  // namespace flushproof::test
