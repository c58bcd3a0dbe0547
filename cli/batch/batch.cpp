// `batch`: hands each line of a list to whichever core is free, here or on another rank.
#include <fmt/format.h>

#include <csignal>
#include <flushproof/core/refusal.hpp>
#include <set>
#include <thread>

#include "cli/batch/children.hpp"
#include "cli/batch/journal.hpp"
#include "cli/batch/list.hpp"
#include "cli/batch/ranks.hpp"
#include "cli/commands.hpp"
#include "support/output_file.hpp"

namespace flushproof::cli {
namespace {

// Rank 0 reads the list and reports, and runs checks too. The first field of a message is its kind:
//   to rank 0:    free JOBS, once; then done INDEX ENDING... for each run; or interrupted
//   from rank 0:  run INDEX OF WORD...; stop, to interrupt all checks; and last, leave
// A rank that can't work says "free 0", and is sent no check.

Message run_message(int rank, const Task& task) {
  Message message{rank, {"run", std::to_string(task.index), std::to_string(task.of)}};
  message.fields.insert(message.fields.end(), task.words.begin(), task.words.end());
  return message;
}

Task task_in(const std::vector<std::string>& fields) {
  return {std::stoul(fields.at(1)), {fields.begin() + 3, fields.end()}, std::stoul(fields.at(2))};
}

Message done_message(const Done& done) {
  const report::Ending& ending = done.ending;
  return {0,
          {"done", std::to_string(done.index), std::to_string(ending.exit),
           std::to_string(ending.seconds), ending.out, ending.err, ending.interrupted ? "1" : "",
           ending.inputs}};
}

Done done_in(const std::vector<std::string>& fields) {
  return {std::stoul(fields.at(1)),
          {std::stoi(fields.at(2)), std::stod(fields.at(3)), fields.at(4), fields.at(5),
           !fields.at(6).empty(), fields.at(7)}};
}

bool is_interrupted() { return *terminal_hooks().interrupted; }

/// Neither MPI nor the children can be waited for together with the other.
void rest() { std::this_thread::sleep_for(std::chrono::milliseconds(2)); }

unsigned batch_jobs(const Given& given) {
  return static_cast<unsigned>(options_from(given).jobs.value_or(Ranks::own_cores()));
}

/// What each rank but the first does.
void serve(Ranks& ranks, const Given& given) {
  std::optional<Children> children;
  try {
    children.emplace(batch_jobs(given));
  } catch (const Refusal& refusal) {
    complain("warning", fmt::format("rank {} runs nothing: {}", ranks.own(), refusal.what()));
  }
  ranks.send({0, {"free", std::to_string(children ? children->jobs() : 0)}});
  for (bool stopping = false;; rest()) {
    while (const auto message = ranks.receive()) {
      const std::string& kind = message->fields.front();
      if (kind == "leave") return;
      if (kind == "run") children->start(task_in(message->fields));
      stopping = stopping || kind == "stop";
    }
    if (!stopping && is_interrupted()) {
      stopping = true;
      ranks.send({0, {"interrupted"}});
    }
    if (!children) continue;
    if (stopping) children->interrupt();
    while (const auto done = children->reap()) ranks.send(done_message(*done));
  }
}

/// Rank 0's view of the others, if there are any. It sees them off however the batch ends.
class Others {
 public:
  explicit Others(Ranks* ranks) : ranks_(ranks), unheard_(count()) {}
  ~Others() {  // NOLINT(bugprone-exception-escape): they can't be left waiting
    tell_all("stop");
    while (unheard_ > 0 || running_ > 0) {
      if (!receive()) rest();
    }
    tell_all("leave");
  }
  Others(const Others&) = delete;
  Others& operator=(const Others&) = delete;
  Others(Others&&) = delete;
  Others& operator=(Others&&) = delete;

  [[nodiscard]] int count() const { return ranks_ != nullptr ? ranks_->count() - 1 : 0; }
  [[nodiscard]] bool all_heard() const { return unheard_ == 0; }

  void start(int rank, const Task& task) {
    ranks_->send(run_message(rank, task));
    ++running_;
  }

  void tell_all(const std::string& kind) {
    for (int rank = 1; rank <= count(); ++rank) ranks_->send({rank, {kind}});
  }

  std::optional<Message> receive() {
    auto message = ranks_ != nullptr ? ranks_->receive() : std::nullopt;
    if (message && message->fields.front() == "free") --unheard_;
    if (message && message->fields.front() == "done") --running_;
    return message;
  }

 private:
  Ranks* ranks_;
  int unheard_;
  std::size_t running_ = 0;
};

class Dispatcher {
 public:
  Dispatcher(const Invocation& invocation, Others& others)
      : given_(invocation.given),
        others_(&others),
        children_(batch_jobs(given_)),
        batch_{invocation.subject(), others.count() + 1} {
    for (report::Listed& listed : read_list(invocation.subject()))
      batch_.rows.push_back({std::move(listed)});
    if (given_.contains("--resume")) journal_.emplace(given_.at("--resume").back());
    add_places(0, children_.jobs());
  }

  const report::Batch& run() {
    const auto began = std::chrono::steady_clock::now();
    for (; ended_ < started_ || (!stopping_ && started_ < batch_.rows.size()); rest()) {
      if (is_interrupted()) stop();
      if (stopping_) children_.interrupt();
      while (auto done = children_.reap()) record(0, std::move(*done));
      while (const auto message = others_->receive()) hear(*message);
      while (!stopping_ && others_->all_heard() && !free_.empty() && started_ < batch_.rows.size())
        start_next();
    }
    batch_.seconds =
        std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count();
    return batch_;
  }

  /// Once the results are reported.
  void finish() const {
    if (journal_ && std::ranges::all_of(batch_.rows, &report::BatchRow::has_ended_by_itself))
      journal_->remove();
  }

 private:
  /// Every rank gets one check before any gets a second.
  void add_places(int rank, std::size_t jobs) {
    for (std::size_t nth = 0; nth < jobs; ++nth) free_.emplace(nth, rank);
  }

  [[nodiscard]] std::vector<std::string> words_for(std::size_t index) const {
    std::vector<std::string> words = batch_.rows.at(index).listed.words;
    // Ours go first, so that the line's own win.
    const std::string command = words.front();
    for (const std::string option : {"--timeout", "--max-memory"}) {
      if (given_.contains(option))
        words.insert(words.begin() + 1, {option, given_.at(option).back()});
    }
    if (command == "check" || command == "replay" || (is_json() && command != "litmus"))
      words.insert(words.begin() + 1, "--json");
    return words;
  }

  void start_next() {
    const Task task{started_, words_for(started_), batch_.rows.size()};
    report::BatchRow& row = batch_.rows[started_++];
    if (auto earlier = journal_ ? journal_->take(task.words) : std::nullopt) {
      row = report::judge(row.listed, std::move(earlier->ending), earlier->rank);
      row.is_resumed = true;
      return show(row);
    }
    const int rank = free_.extract(free_.begin()).value().second;
    rank == 0 ? children_.start(task) : others_->start(rank, task);
  }

  void hear(const Message& message) {
    const std::string& kind = message.fields.front();
    if (kind == "free") add_places(message.rank, std::stoul(message.fields.at(1)));
    if (kind == "done") record(message.rank, done_in(message.fields));
    if (kind == "interrupted") stop();
  }

  void record(int rank, Done done) {
    // A terminal's SIGINT may end a check before we have passed it on.
    done.ending.interrupted = done.ending.interrupted || is_interrupted();
    report::BatchRow& row = batch_.rows.at(done.index);
    row = report::judge(row.listed, std::move(done.ending), rank);
    free_.emplace(0, rank);
    if (journal_) journal_->add(words_for(done.index), row);
    show(row);
  }

  void show(const report::BatchRow& row) {
    const std::string text = report::as_text(row, batch_, ++ended_);
    is_json() ? print_aside(text) : print(text);
  }

  void stop() {
    if (!std::exchange(stopping_, true)) others_->tell_all("stop");
  }

  [[nodiscard]] bool is_json() const { return given_.contains("--json"); }

  Given given_;
  Others* others_;
  Children children_;
  report::Batch batch_;
  std::optional<Journal> journal_;
  /// A place for each check that could start now: its order, and its rank.
  std::multiset<std::pair<std::size_t, int>> free_;
  std::size_t started_ = 0;
  std::size_t ended_ = 0;
  bool stopping_ = false;
};

std::optional<OutputFile> junit_file(const Invocation& invocation) {
  if (!invocation.given.contains("--junit")) return std::nullopt;
  const std::string& path = invocation.given.at("--junit").back();
  OutputFile file({"--junit", "report", ".xml", report::junit_start}, path);
  if (std::error_code absent; std::filesystem::equivalent(path, invocation.subject(), absent))
    file.refuse("it is the list");
  return file;
}

Exit exit_of(const report::Batch& batch) {
  using enum report::Fate;
  if (batch.count(failed) > 0) return Exit::violated;
  if (batch.count(crashed) > 0) return Exit::internal_error;
  if (batch.count(refused) > 0) return Exit::bad_input;
  return batch.count(passed) < batch.rows.size() ? Exit::undecided : Exit::fine;
}

}  // namespace

Exit batch(const Invocation& invocation) {
  const std::unique_ptr<Ranks> ranks = Ranks::join();
  // mpirun passes SIGINT on as SIGTERM, and so does a CI job that is cancelled.
  interrupt_on(SIGTERM);
  if (ranks && ranks->own() != 0) {
    serve(*ranks, invocation.given);
    return Exit::fine;
  }
  Others others(ranks.get());
  const auto junit = junit_file(invocation);
  Dispatcher dispatcher(invocation, others);
  const report::Batch& found = dispatcher.run();
  if (junit) junit->write(report::as_junit(found));
  print(invocation.given.contains("--json") ? report::as_json(found) : report::summary(found));
  dispatcher.finish();
  return exit_of(found);
}

}  // namespace flushproof::cli
