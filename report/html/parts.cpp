#include "report/html/parts.hpp"

#include "report/words.hpp"

namespace flushproof::report {

Html badge(std::string_view words, bool is_good, bool is_bad) {
  const std::string_view otherwise = is_good ? "good" : "open";
  return html(R"(<span class="{}">{}</span>)", is_bad ? "bad" : otherwise, words);
}

Html verdict_badge(const Result& result) {
  const Verdict verdict = result.outcome.verdict();
  return badge(verdict_words(result), verdict == Verdict::holds, verdict == Verdict::violated);
}

Html races_list(const std::vector<std::pair<std::string, Html>>& races) {
  if (races.empty() || races.front().first.empty()) return {};
  Html items;
  for (const auto& [name, verdict] : races)
    items += html("<li>{} <code>{}</code></li>\n", verdict, name);
  return html("<details class=\"races\"><summary>{}</summary>\n<ul>\n{}</ul></details>\n",
              counted(races.size(), "race"), items);
}

Html hunk_lines(const HunkReview& hunk) {
  Html lines = html(R"(<span class="hunk">{}</span>)", hunk.header);
  for (const std::string& line : hunk.lines) {
    const std::string_view otherwise = line.starts_with('-') ? "removed" : "context";
    lines +=
        html("\n<span class=\"{}\">{}</span>", line.starts_with('+') ? "added" : otherwise, line);
  }
  return html("<pre class=\"diff\">{}</pre>\n", lines);
}

}  // namespace flushproof::report
