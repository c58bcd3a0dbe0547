// Work spread over threads. Latches force each order, so nothing here depends on timing.
#include "run/workers.hpp"

#include <gmock/gmock.h>

#include <csignal>
#include <latch>
#include <thread>

#include "report/batch.hpp"
#include "run/budget.hpp"
#include "support/temporary.hpp"

namespace flushproof::test {
namespace {

using testing::ElementsAre;

TEST(Workers, OneJobMeansTheCallersThread) {
  std::vector<std::thread::id> threads;
  props::spread(3, 1, [&](std::size_t) { threads.push_back(std::this_thread::get_id()); });
  EXPECT_EQ(threads, std::vector(3, std::this_thread::get_id()));
}

TEST(Workers, PiecesAreReportedInOrderThoughTheyEndInAnother) {
  std::latch last_has_begun(1);
  std::vector<std::size_t> reported;
  props::spread(
      3, 2,
      [&](std::size_t index) {
        if (index == 0) last_has_begun.wait();
        if (index == 2) last_has_begun.count_down();
      },
      [&](std::size_t index) {
        reported.push_back(index);
        return true;
      });
  EXPECT_THAT(reported, ElementsAre(0, 1, 2));
}

TEST(Workers, TheEarliestPiecesErrorWinsAndStopsLaterPieces) {
  std::latch last_is_stopped(1);
  std::latch all_have_begun(3);
  const auto work = [&](std::size_t index) {
    props::Budget budget;
    budget.begin_search();
    all_have_begun.arrive_and_wait();
    if (index == 0) last_is_stopped.wait();
    try {
      if (index == 2) {
        for (;;) budget.check();
      }
    } catch (const props::Stopped&) {
      last_is_stopped.count_down();
    }
    throw std::runtime_error(std::to_string(index));
  };
  EXPECT_THAT([&] { props::spread(3, 3, work); },
              testing::ThrowsMessage<std::runtime_error>(testing::StrEq("0")));
}

TEST(Workers, PiecesDivideTheJobs) {
  const props::Budget budget({.jobs = 5});
  std::array<unsigned, 2> halves{};
  std::atomic<unsigned> quarters = 0;
  props::spread(2, budget.jobs(), [&](std::size_t index) {
    halves.at(index) = budget.jobs();
    props::spread(2, 5, [&](std::size_t) { quarters += budget.jobs(); });
  });
  EXPECT_THAT(halves, ElementsAre(2, 2));
  EXPECT_EQ(quarters, 4);
  EXPECT_EQ(budget.jobs(), 5);
}

TEST(Workers, ASearchThatANeighbourHasCrowdedOutIsRepeatedAlone) {
  std::latch memory_is_taken(1);
  std::latch search_has_failed(1);
  std::vector<std::string> tries;
  const auto search = [&] {
    props::Budget budget({.mebibytes = 32});
    budget.begin_search();
    memory_is_taken.wait();
    Outcome outcome;
    try {
      budget.check();
    } catch (const props::Stopped& stopped) {
      outcome.stopped_by = stopped.what();
    }
    tries.push_back(outcome.stopped_by.value_or("fits"));
    if (tries.size() == 1) search_has_failed.count_down();
    return outcome;
  };
  props::spread(2, 2, [&](std::size_t index) {
    if (index == 0) {
      EXPECT_EQ(props::with_room(search).stopped_by, std::nullopt);
      return;
    }
    const std::vector<char> ballast(64UL << 20, 1);
    memory_is_taken.count_down();
    search_has_failed.wait();
  });
  EXPECT_THAT(tries, ElementsAre("--max-memory 32", "fits"));
}

TEST(Workers, ATemporaryFolderIsItsOwnersAlone) {
  const TemporaryFolder folder("flushproof-test");
  EXPECT_EQ(std::filesystem::status(folder.path()).permissions(),
            std::filesystem::perms::owner_all);
}

TEST(Workers, ABatchTellsACrashFromAVerdict) {
  const auto judged = [](int exit) { return report::judge({}, {.exit = exit}, 0); };
  EXPECT_EQ(judged(-SIGSEGV).fate, report::Fate::crashed);
  EXPECT_THAT(judged(-SIGSEGV).message, testing::HasSubstr("signal 11"));
  EXPECT_EQ(judged(4).fate, report::Fate::crashed);
  EXPECT_EQ(judged(1).fate, report::Fate::failed);
}

}  // namespace
}  // namespace flushproof::test
