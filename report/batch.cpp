#include "report/batch.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <csignal>
#include <cstring>

#include "report/html/markup.hpp"
#include "report/json.hpp"
#include "report/json_parts.hpp"
#include "report/words.hpp"

namespace flushproof::report {
namespace {

std::string_view name(Fate fate) { return fate_names.at(static_cast<std::size_t>(fate)); }

/// Null unless the command has printed one.
Json printed_object(const Ending& ending) {
  const Json json = Json::parse(ending.out, nullptr, false);
  return json.is_object() ? json : Json();
}

Fate fate_of(const Ending& ending, const std::string& verdict) {
  using enum Fate;
  // --expect must not make a pass or a failure of a search that we have cut short.
  if (ending.interrupted && (ending.exit < 0 || ending.exit == 3 || verdict == "inconclusive"))
    return skipped;
  // The kernel ends a process thus when memory runs out.
  if (ending.exit == -SIGKILL || ending.exit == -SIGTERM || ending.exit == -SIGINT ||
      ending.exit == -SIGXCPU || ending.exit == Ending::not_started)
    return killed;
  constexpr std::array by_exit{passed, failed, refused, undecided};
  const auto exit = static_cast<std::size_t>(ending.exit);
  return exit < by_exit.size() ? by_exit.at(exit) : crashed;
}

/// Why a check has its verdict.
std::string grounds_of(const Json& result) {
  if (const Json& violation = result.at("violation"); !violation.is_null())
    return paragraph(violation.at("diagnosis").get<std::string>());
  if (const Json& cause = result.at("stopped_by"); !cause.is_null())
    return fmt::format("stopped by {}\n", cause.get<std::string>());
  std::string text;
  for (const Json& cover : result.at("covers")) {
    if (cover.at("hits") != 0) continue;
    text += fmt::format("{}:{}: no run reached {}\n", cover.at("file").get<std::string>(),
                        cover.at("line").dump(), cover.at("name").dump());
  }
  return text;
}

std::string command_of(const Listed& listed) {
  std::vector<std::string> words;
  std::ranges::transform(listed.words, std::back_inserter(words), shell_quoted);
  return fmt::format("{}", fmt::join(words, " "));
}

/// The user's text must not be able to steer the terminal.
std::string printable(std::string text) {
  std::ranges::replace_if(
      text, [](unsigned char c) { return c != '\n' && std::iscntrl(c) != 0; }, '?');
  return text;
}

/// XML forbids two characters that HTML does not.
Html xml_text(std::string_view text) {
  std::string safe = escaped(text);
  for (const char* forbidden : {"\uFFFE", "\uFFFF"}) boost::replace_all(safe, forbidden, "\uFFFD");
  return {safe};
}

std::string_view junit_element(Fate fate) {
  if (fate == Fate::failed) return "failure";
  return fate == Fate::skipped ? "skipped" : "error";
}

Html junit_case(const BatchRow& row, const Batch& batch) {
  Html body;
  if (row.fate != Fate::passed) {
    const std::string brief = row.message.substr(0, row.message.find('\n'));
    body = html("      <{0} type=\"{1}\" message=\"{2}\">{3}</{0}>\n", junit_element(row.fate),
                name(row.fate), xml_text(row.verdict.empty() ? brief : row.verdict),
                xml_text(row.message + "\n\n" + row.details));
  } else {
    body = html("      <system-out>{}</system-out>\n",
                xml_text(boost::trim_copy(
                    fmt::format("{}\n{}\n\n{}", row.verdict, row.message, row.details))));
  }
  return html(
      "    <testcase name=\"{0}\" classname=\"{1}\" file=\"{1}\" line=\"{2}\" time=\"{3}\">\n{4}"
      "    </testcase>\n",
      xml_text(command_of(row.listed)), xml_text(batch.file), row.listed.line,
      fmt::format("{:.3f}", row.ending.seconds), body);
}

}  // namespace

std::size_t Batch::count(Fate fate) const {
  return static_cast<std::size_t>(std::ranges::count(rows, fate, &BatchRow::fate));
}

BatchRow judge(const Listed& listed, Ending ending, int rank) {
  BatchRow row{.listed = listed, .message = ending.err, .rank = rank};
  boost::replace_all(row.message, "\nflushproof: ", "\n");
  if (row.message.starts_with("flushproof: "))
    boost::replace_first(row.message, "flushproof: ", "");

  const Json result = printed_object(ending);
  const bool has_verdict = result.contains("verdict");
  if (has_verdict) row.verdict = result.at("verdict");
  row.fate = fate_of(ending, row.verdict);
  if (has_verdict && !result.at("violation").is_null()) {
    row.verdict += ":" + result.at("violation").at("kind").get<std::string>();
    row.details = result.at("violation").at("table");
  }
  if (!has_verdict) row.details = ending.out;
  if (has_verdict && row.fate != Fate::passed) row.message += grounds_of(result);
  if (ending.exit < 0) {
    row.message += fmt::format("ended by signal {} ({}){}", -ending.exit,
                               strsignal(-ending.exit),  // NOLINT(concurrency-mt-unsafe)
                               ending.exit == -SIGKILL ? ", as when memory runs out" : "");
  }
  if (row.fate == Fate::skipped) {
    row.verdict.clear();
    row.message = "the batch was interrupted during this check";
  }
  boost::trim(row.message);
  row.ending = std::move(ending);
  return row;
}

std::string as_line(const JournalEntry& entry) {
  const Ending& ending = entry.ending;
  const Json fields{entry.words,    entry.stamp, entry.rank, ending.exit,
                    ending.seconds, ending.out,  ending.err, ending.inputs};
  return fields.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

std::optional<JournalEntry> parse_entry(const std::string& line) {
  try {
    const Json fields = Json::parse(line);
    return JournalEntry{
        fields.at(0), fields.at(1), fields.at(2),
        Ending{fields.at(3), fields.at(4), fields.at(5), fields.at(6), false, fields.at(7)}};
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

std::string as_text(const BatchRow& row, const Batch& batch, std::size_t nth) {
  const std::string total = std::to_string(batch.rows.size());
  std::string fate(name(row.fate));
  if (row.fate != Fate::passed) std::ranges::transform(fate, fate.begin(), toupper);
  std::string notes = row.message;
  if (row.fate != Fate::passed && !row.details.starts_with('{'))
    notes = boost::trim_copy(notes + "\n\n" + row.details);
  if (!notes.empty()) notes = "    " + boost::replace_all_copy(notes, "\n", "\n    ") + "\n";
  boost::replace_all(notes, "\n    \n", "\n\n");
  return printable(fmt::format("[{:{}}/{}] {} {}:{}: {} ({}{}{:.1f} s{}{})\n{}", nth, total.size(),
                               total, fate, batch.file, row.listed.line, command_of(row.listed),
                               row.verdict, row.verdict.empty() ? "" : ", ", row.ending.seconds,
                               batch.ranks > 1 ? fmt::format(", rank {}", row.rank) : "",
                               row.is_resumed ? ", from the earlier batch" : "", notes));
}

std::string summary(const Batch& batch) {
  std::vector<std::string> counts;
  for (std::size_t i = 0; i < fate_names.size(); ++i) {
    if (const std::size_t count = batch.count(static_cast<Fate>(i)); count > 0)
      counts.push_back(fmt::format("{} {}", fmt::group_digits(count), fate_names.at(i)));
  }
  return fmt::format("{} in {:.1f} s: {}\n", counted(batch.rows.size(), "check"), batch.seconds,
                     fmt::join(counts, ", "));
}

std::string as_json(const Batch& batch) {
  Json json{{"schema", json_schema},
            {"file", batch.file},
            {"ranks", batch.ranks},
            {"seconds", batch.seconds}};
  for (std::size_t i = 0; i < fate_names.size(); ++i)
    json["counts"][std::string(fate_names.at(i))] = batch.count(static_cast<Fate>(i));
  for (const BatchRow& row : batch.rows) {
    const Ending& ending = row.ending;
    const bool began = row.rank >= 0;
    const Json result = printed_object(ending);
    json["checks"].push_back({{"line", row.listed.line},
                              {"arguments", row.listed.words},
                              {"status", name(row.fate)},
                              {"verdict", row.verdict.empty() ? Json() : result.at("verdict")},
                              {"message", row.message},
                              {"exit", began && ending.exit >= 0 ? Json(ending.exit) : Json()},
                              {"signal", ending.exit < 0 ? Json(-ending.exit) : Json()},
                              {"seconds", ending.seconds},
                              {"rank", began ? Json(row.rank) : Json()},
                              {"resumed", row.is_resumed},
                              {"result", result},
                              {"output", result.is_null() ? ending.out : ""}});
  }
  return dump(json);
}

std::string as_junit(const Batch& batch) {
  const std::size_t failures = batch.count(Fate::failed);
  const std::size_t skipped = batch.count(Fate::skipped);
  const std::size_t errors = batch.rows.size() - batch.count(Fate::passed) - failures - skipped;
  const std::string counts =
      fmt::format(R"(tests="{}" failures="{}" errors="{}" skipped="{}" time="{:.3f}")",
                  batch.rows.size(), failures, errors, skipped, batch.seconds);
  Html cases;
  for (const BatchRow& row : batch.rows) cases += junit_case(row, batch);
  return fmt::format("{0} {1}>\n  <testsuite name=\"{2}\" {1}>\n{3}  </testsuite>\n</testsuites>\n",
                     junit_start, counts, xml_text(batch.file).markup, cases.markup);
}

}  // namespace flushproof::report
