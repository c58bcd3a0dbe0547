// The page of `check`.
#include "report/html/page.hpp"
#include "report/html/parts.hpp"
#include "report/html/trace.hpp"
#include "report/words.hpp"

namespace flushproof::report {

std::string as_html(const Result& result, const std::vector<HunkReview>& diff,
                    const TextStyle& style) {
  Html body =
      html(R"(<h1>{} {}</h1>
<p class="verdicts">{} on {}, {}, with {} memory, by the {} engine</p>
)",
           "flushproof check:", fmt::to_string(fmt::join(result.subject, ", ")),
           verdict_badge(result), name(result.platform.arch), machine_words(result.platform),
           name(result.memory), name(result.outcome.engine));
  if (result.outcome.counterexample) body += trace_html(result, style, "step");
  if (result.findings.size() > 1) {
    body += html("<h2>{}</h2>\n{}", counted(result.findings.size() - 1, "other finding"),
                 findings_html(result, std::span(result.findings).subspan(1), style, "step"));
  }
  std::vector<std::pair<std::string, Html>> races;
  for (const Race& race : result.outcome.races) {
    const Verdict verdict = race.outcome.verdict();
    races.emplace_back(
        race.name, badge(name(verdict), verdict == Verdict::holds, verdict == Verdict::violated));
  }
  body += races_list(races);
  body += html("<h2>As text</h2>\n<pre class=\"report\">{}</pre>\n", as_text(result, style));
  if (!diff.empty()) body += html("<h2>The diff</h2>\n");
  for (const HunkReview& hunk : diff)
    body += html("<p><code>{}</code></p>\n{}", hunk.file, hunk_lines(hunk));
  return document(verdict_words(result) + ": " + configuration(result), body);
}

}  // namespace flushproof::report
