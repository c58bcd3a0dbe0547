#include "search/explicit/team.hpp"

#include <future>

namespace flushproof::props {

Team::Member::Member(const Explorer& leader)
    : observations(leader.system()),
      budget(leader.start().budget().without_progress()),
      explorer(leader, observations.system(), budget, outcome) {}

Team::Team(const Explorer& leader, unsigned members) : leader_(&leader) {
  while (members_.size() < members) members_.push_back(std::make_unique<Member>(leader));
}

bool Team::run(std::size_t count, const std::function<bool(Explorer&, std::size_t)>& work) {
  std::atomic<std::size_t> next = 0;
  std::atomic<bool> counts = true;
  const auto serve = [&](Member* member) {
    Explorer& explorer = member->explorer;
    try {
      if (!explorer.knows_same_as(*leader_)) explorer.learn_from(*leader_);
      for (std::size_t number = next++; number < count && counts; number = next++) {
        if (!work(explorer, number)) counts = false;
      }
      if (!explorer.knows_same_as(*leader_)) counts = false;
    } catch (const std::exception&) {
      counts = false;  // the leader will meet it too, if it gets that far
    }
  };
  {
    std::vector<std::future<void>> others;
    for (const auto& member : members_ | std::views::drop(1))
      others.push_back(std::async(serve, member.get()));
    serve(members_.front().get());
  }
  for (const auto& member : members_) member->observations.pass_on();
  return counts;
}

}  // namespace flushproof::props
