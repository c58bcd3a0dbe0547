// Decision diagrams as sets, against std::set.
#include "search/diagram/forest.hpp"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <set>

namespace flushproof::test {
namespace {

using props::diagram::Forest;
using props::diagram::Node;
using Vector = std::vector<props::Id>;
using Vectors = std::set<Vector>;

constexpr std::size_t vector_length = 4;

/// So few values that two sets have much in common.
rc::Gen<Vector> vectors() {
  return rc::gen::container<Vector>(vector_length, rc::gen::element(0U, 1U, 7U));
}

Vectors some_vectors() {
  const auto list = *rc::gen::container<std::vector<Vector>>(vectors());
  return {list.begin(), list.end()};
}

template <class Range>
Node node_of(Forest& forest, const Range& all) {
  Node node = props::diagram::no_vectors;
  for (const Vector& each : all) node = forest.unite(node, forest.single(each));
  return node;
}

Vectors members_of(const Forest& forest, Node node) {
  if (node == props::diagram::leaf) return {{}};
  Vectors all;
  for (const auto& [value, child] : forest.edges(node)) {
    for (Vector rest : members_of(forest, child)) {
      rest.insert(rest.begin(), value);
      all.insert(rest);
    }
  }
  return all;
}

RC_GTEST_PROP(Forests, UniteSubtractAndCountAsSetsDo, ()) {
  props::Budget budget;
  Forest forest(budget);
  const Vectors a = some_vectors();
  const Vectors b = some_vectors();
  Vectors both = a;
  both.insert(b.begin(), b.end());
  Vectors rest = a;
  std::erase_if(rest, [&](const Vector& each) { return b.contains(each); });

  const Node united = forest.unite(node_of(forest, a), node_of(forest, b));
  const Node subtracted = forest.subtract(node_of(forest, a), node_of(forest, b));
  RC_ASSERT(members_of(forest, united) == both);
  RC_ASSERT(members_of(forest, subtracted) == rest);
  RC_ASSERT(forest.count(united) == both.size());
  const Vector any = *vectors();
  RC_ASSERT(forest.contains(subtracted, any) == rest.contains(any));
}

RC_GTEST_PROP(Forests, KeepEqualSetsAsOneNode, ()) {
  props::Budget budget;
  Forest forest(budget);
  const Vectors all = some_vectors();
  const Node node = node_of(forest, all);
  RC_ASSERT(node_of(forest, all | std::views::reverse) == node);
  RC_ASSERT(forest.subtract(node, node_of(forest, all)) == props::diagram::no_vectors);
}

RC_GTEST_PROP(Forests, PickTheLeastVectorThatIsWanted, ()) {
  props::Budget budget;
  Forest forest(budget);
  const Vectors all = some_vectors();
  const auto ends_in_one = [](const Vector& each) { return each.back() == 1; };
  const auto least = std::ranges::find_if(all, ends_in_one);
  RC_PRE(least != all.end());
  const auto is_wanted = [&](Node some) {
    return std::ranges::any_of(members_of(forest, some), ends_in_one);
  };
  RC_ASSERT(forest.pick(node_of(forest, all), is_wanted) == *least);
}

TEST(Forests, CountAProductWithoutListingItAndStopAtTheLargestNumber) {
  props::Budget budget;
  Forest forest(budget);
  Node bits = props::diagram::leaf;
  const auto add_bits = [&](unsigned count) {
    for (; count > 0; --count)
      bits = forest.make(std::to_array<props::diagram::Edge>({{0, bits}, {1, bits}}));
    return forest.count(bits);
  };
  EXPECT_EQ(add_bits(63), 1UL << 63);
  EXPECT_EQ(add_bits(2), UINT64_MAX);
}

}  // namespace
}  // namespace flushproof::test
