// The explicit search's table of states.
#include "search/explicit/visited.hpp"

#include <gtest/gtest.h>

namespace flushproof::test {
namespace {

using Record = std::array<props::Id, 4>;

/// Its columns need no bits, few, a number that straddles bytes, and all 32.
Record record_for(props::Id index) {
  return {9, index % 3, index, index % 2 == 0 ? 0 : ~0U - index};
}

TEST(VisitedStates, ComeBackWholeWithTheirParentsAfterTheyArePacked) {
  constexpr props::Id count = 10'000;  // two packed chunks, and part of a third
  props::Budget budget;
  props::Visited visited(Record{}.size(), budget);
  for (props::Id i = 0; i < count; ++i)
    ASSERT_EQ(visited.add(record_for(i), hash(record_for(i)), i / 2), i);
  for (props::Id i = 0; i < count; ++i) {
    Record read{};
    visited.read(i, read);
    ASSERT_EQ(read, record_for(i));
    ASSERT_EQ(visited.parent(i), i / 2);
    ASSERT_EQ(visited.add(read, hash(read), 0), i);
  }
  EXPECT_EQ(visited.size(), count);
}

TEST(VisitedStates, ThatHashAlikeAreToldApartByEveryColumn) {
  props::Budget budget;
  props::Visited visited(Record{}.size(), budget);
  EXPECT_EQ(visited.add(Record{}, 1, 0), 0U);
  for (std::size_t column = 0; column < Record{}.size(); ++column) {
    Record other{};
    other.at(column) = 1;
    EXPECT_EQ(visited.add(other, 1, 0), column + 1);
    EXPECT_EQ(visited.add(other, 1, 0), column + 1);
  }
}

}  // namespace
}  // namespace flushproof::test
