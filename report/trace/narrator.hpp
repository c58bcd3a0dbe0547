// Adds sentences to a story's diagnosis.
#pragma once

#include <fmt/format.h>

#include "report/trace/story.hpp"

namespace flushproof::report {

using Index = std::optional<std::size_t>;

class Narrator {
 public:
  explicit Narrator(Story& story) : story_(&story) {}

 protected:
  [[nodiscard]] Story& story() const { return *story_; }
  [[nodiscard]] Moment& moment(std::size_t index) const { return story_->moments[index]; }
  [[nodiscard]] std::size_t end() const { return story_->moments.size() - 1; }
  [[nodiscard]] Cpu victim() const { return story_->culprit; }

  template <class... Args>
  void say(fmt::format_string<Args...> sentence, Args&&... args) {
    if (!story_->diagnosis.empty()) story_->diagnosis += ' ';
    story_->diagnosis += fmt::format(sentence, std::forward<Args>(args)...);
  }

  std::string cite(std::size_t index) {
    moment(index).weight = Weight::cited;
    return fmt::format("step {0}{1}{0}", Story::citation, index);
  }

  void remark(std::size_t index, Cpu cpu, std::string text) {
    moment(index).weight = Weight::cited;
    story_->remarks.push_back({index, cpu, std::move(text)});
  }

  /// The moment that shows other CPUs seeing a store: its drain, if it was overtaken.
  [[nodiscard]] std::size_t visible_at(std::size_t store) const {
    return moment(store).is_held ? moment(store).lands.value_or(store) : store;
  }

  /// The last moment from `first` on that `matches`.
  template <class Predicate>
  [[nodiscard]] Index latest(std::size_t first, const Predicate& matches) const {
    for (std::size_t i = story_->moments.size(); i-- > first;) {
      if (matches(moment(i))) return i;
    }
    return std::nullopt;
  }

 private:
  Story* story_;
};

/// races.cpp: says what came too late, or too early, for whom.
void explain_timing(Story& story, const Result& result);
/// A part of that: which accesses of one CPU changed places.
void explain_reorderings(Story& story, const Result& result);

}  // namespace flushproof::report
