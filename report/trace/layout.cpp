// Folds a story to fit a commit message, and sets it in a column per CPU.
#include <fmt/format.h>

#include <charconv>
#include <ranges>
#include <set>

#include "report/trace/story.hpp"
#include "report/words.hpp"

namespace flushproof::report {
namespace {

constexpr std::size_t margin = 4;
constexpr std::size_t column_width = 32;

class Table {
 public:
  Table(const Story& story, const Program& program, std::vector<std::size_t> shown)
      : story_(&story), program_(&program), shown_(std::move(shown)) {
    std::set<Cpu> cpus;
    for (const std::size_t index : shown_) cpus.insert(story.moments[index].cpu);
    for (const Remark& remark : story.remarks) cpus.insert(remark.cpu);
    // With more than two CPUs the columns overlap: a row has only one entry, which begins under
    // its CPU.
    constexpr std::size_t least_pitch = 7;
    const std::size_t last_start = page_width - margin - column_width - 2;
    pitch_ = cpus.size() == 1 ? page_width - margin
                              : std::max(last_start / (cpus.size() - 1), least_pitch);
    for (const Cpu cpu : cpus) start_.emplace(cpu, start_.size() * pitch_);
  }

  /// Replaces each citation by the number of its row, between two of `mark`.
  [[nodiscard]] std::string resolve(std::string_view text, std::string_view mark = "") const {
    std::string resolved;
    for (std::size_t open = 0; (open = text.find(Story::citation)) != std::string_view::npos;) {
      std::size_t index = 0;
      const char* last = std::from_chars(&text[open] + 1, text.data() + text.size(), index).ptr;
      const auto row = std::ranges::lower_bound(shown_, index) - shown_.begin() + 1;
      resolved += fmt::format("{0}{2}{1}{2}", text.substr(0, open), row, mark);
      text.remove_prefix(std::min(static_cast<std::size_t>(last - text.data()) + 1, text.size()));
    }
    return resolved.append(text);
  }

  std::vector<std::string> lines() {
    std::string heads;
    std::string rules;
    for (const auto& column : start_) {
      heads += fmt::format("{:{}}", fmt::format("CPU {}", column.first), pitch_);
      rules += std::string(pitch_ - 2, '-') + "  ";
    }
    for (const std::string& line : {heads, rules}) {
      lines_.push_back(std::string(margin, ' ') + line.substr(0, line.find_last_not_of(' ') + 1));
    }
    for (std::size_t row = 0; row < shown_.size(); ++row) {
      add_moment(row + 1, story_->moments[shown_[row]]);
      for (const Remark& remark : story_->remarks) {
        if (remark.moment == shown_[row]) add("", remark.cpu, resolve(remark.text));
      }
    }
    return std::move(lines_);
  }

 private:
  [[nodiscard]] std::size_t width(Cpu cpu) const {
    if (start_.size() <= 2 && start_.at(cpu) == 0) return pitch_ - 1;
    return std::max(page_width - margin, start_.at(cpu) + column_width) - start_.at(cpu);
  }

  void add(std::string number, Cpu cpu, const std::string& text) {
    for (const std::string& line : wrap(text, width(cpu), 2)) {
      lines_.push_back(fmt::format("{:<{}}{}", fmt::format("{:>2}", std::exchange(number, "")),
                                   margin + start_.at(cpu), line));
    }
  }

  void add_moment(std::size_t number, const Moment& moment) {
    const Statement& statement = *moment.statement;
    if (statement.function == no_index) {
      last_function_.erase(moment.cpu);
      return add(std::to_string(number), moment.cpu, moment.text);
    }
    if (const std::pair place{statement.function, statement.where.file};
        !last_function_.contains(moment.cpu) || last_function_[moment.cpu] != place) {
      last_function_[moment.cpu] = place;
      const std::string& file = program_->files[statement.where.file];
      const std::string& function = program_->functions[statement.function].name;
      const bool fits = function.size() + file.size() + 4 <= width(moment.cpu);
      add("", moment.cpu,
          fmt::format("{}(), {}", function, fits ? file : file.substr(file.rfind('/') + 1)));
    }
    add(std::to_string(number), moment.cpu,
        fmt::format(":{} {}", statement.where.line, moment.text));
  }

  const Story* story_;
  const Program* program_;
  std::vector<std::size_t> shown_;
  std::size_t pitch_;
  std::map<Cpu, std::size_t> start_;
  std::map<Cpu, std::pair<std::uint32_t, std::uint32_t>> last_function_;
  std::vector<std::string> lines_;
};

/// The moments of at least this weight; of those not cited, only the last `most`.
std::vector<std::size_t> select(const Story& story, Weight least, std::size_t most) {
  std::vector<std::size_t> shown;
  for (std::size_t i = story.moments.size(); i-- > 0;) {
    const Moment& moment = story.moments[i];
    const Moment* next = shown.empty() ? nullptr : &story.moments[shown.back()];
    const bool repeats = least > Weight::noise && next != nullptr && next->cpu == moment.cpu &&
                         next->text == moment.text &&
                         next->statement->where == moment.statement->where;
    if (moment.weight == Weight::cited ||
        (moment.weight >= least && !repeats && shown.size() < most))
      shown.push_back(i);
  }
  std::ranges::reverse(shown);
  return shown;
}

bool is_barrier(const Statement& statement) {
  return statement.as<op::Fence>() != nullptr || statement.as<op::AwaitBroadcasts>() != nullptr ||
         statement.as<op::FinishFlushes>() != nullptr ||
         statement.as<op::OrderInvalidations>() != nullptr;
}

/// Adds the barriers between each two of one CPU's moments, since the tables were changed: the last
/// of each kind.
std::vector<std::size_t> with_barriers(const Story& story, std::set<std::size_t> shown) {
  const auto is_bare = [&](std::size_t index) {
    const Statement& statement = *story.moments[index].statement;
    return statement.as<op::Invalidate>() != nullptr ||
           statement.as<op::InvalidateCode>() != nullptr;
  };
  const bool matter = story.reorders || std::ranges::any_of(shown, is_bare);
  std::map<Cpu, std::map<std::string, std::size_t>> pending;
  for (std::size_t i = 0; matter && i < story.moments.size(); ++i) {
    const Moment& moment = story.moments[i];
    if (shown.contains(i)) {
      for (const auto& barrier : std::exchange(pending[moment.cpu], {}))
        shown.insert(barrier.second);
    } else if (pending.contains(moment.cpu) && is_barrier(*moment.statement) &&
               i > story.outdated.value_or(0)) {
      pending[moment.cpu][moment.text] = i;
    }
  }
  return {shown.begin(), shown.end()};
}

/// What the diagnosis cites, and as much of what else is relevant as fits.
std::vector<std::size_t> slice(const Story& story, const Program& program, std::size_t most_lines) {
  std::set<std::size_t> shown;
  const auto add = [&](std::set<std::size_t>& to, std::size_t index) {
    const Moment& moment = story.moments[index];
    to.insert(index);
    if (moment.is_held && moment.lands) to.insert(*moment.lands);
    if (moment.issued) to.insert(*moment.issued);
  };
  for (const std::size_t index : select(story, Weight::cited, 0)) add(shown, index);
  const auto fits = [&](std::vector<std::size_t> rows) {
    return Table(story, program, std::move(rows)).lines().size() <= most_lines;
  };
  for (const std::vector<std::size_t>& group : story.relevant | std::views::take(most_lines)) {
    std::set<std::size_t> more = shown;
    for (const std::size_t index : group) add(more, index);
    if (fits(with_barriers(story, more))) shown = std::move(more);
  }
  return with_barriers(story, shown);
}

}  // namespace

Layout lay_out(const Story& story, const Program& program, bool in_full) {
  constexpr std::size_t short_table = 40;
  constexpr std::size_t most_rows = 60;
  std::vector<std::size_t> shown = select(story, Weight::noise, story.moments.size());
  if (!in_full) {
    shown = select(story, Weight::detail, most_rows);
    // Details give way only to a story that still has something to tell.
    const auto essential = select(story, Weight::key, most_rows);
    constexpr std::size_t fewest_rows = 6;
    if (Table(story, program, shown).lines().size() > short_table &&
        essential.size() >= fewest_rows)
      shown = essential;
    // With its diagnosis, a real kernel's is to fit a screen.
    constexpr std::size_t screen = 28;
    const std::size_t lines = Table(story, program, shown).lines().size();
    if (story.is_of_real_code || lines > 2 * short_table) shown = slice(story, program, screen);
  }

  std::set<std::size_t> steps;
  for (const std::size_t index : shown) steps.insert(story.moments[index].step);
  Table table(story, program, shown);
  const std::string mark(1, Story::citation);
  std::vector<Remark> remarks = story.remarks;
  for (Remark& remark : remarks) remark.text = table.resolve(remark.text, mark);
  return {table.resolve(story.diagnosis),
          fmt::format("{}\n", fmt::join(table.lines(), "\n")),
          story.moments.back().step + 1 - steps.size(),
          shown,
          remarks,
          table.resolve(story.diagnosis, mark)};
}

}  // namespace flushproof::report
