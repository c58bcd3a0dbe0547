// The page of `check`.
#include "report/html/page.hpp"
#include "report/html/parts.hpp"
#include "report/html/trace.hpp"
#include "report/words.hpp"

namespace flushproof::report {

std::string as_html(const Result& result, const std::vector<HunkReview>& diff,
                    const TextStyle& style) {
  Html body = html(R"(<h1>{} {}</h1>
<div class="wide"><table class="verdicts">
<tr><th>Architecture</th><th>Machine</th><th>Memory</th><th>Engine</th><th>Verdict</th></tr>
<tr><td>{}</td><td>{}</td><td>{}</td><td>{}</td><td>{}</td></tr>
</table></div>
)",
                   "flushproof check:", fmt::to_string(fmt::join(result.subject, ", ")),
                   name(result.platform.arch), machine_words(result.platform), name(result.memory),
                   name(result.outcome.engine), verdict_badge(result));
  if (result.outcome.counterexample) body += trace_html(result, style);
  body += html("<h2>As text</h2>\n<pre class=\"report\">{}</pre>\n", as_text(result, style));
  if (!diff.empty()) body += html("<h2>The diff</h2>\n");
  for (const HunkReview& hunk : diff)
    body += html("<p><code>{}</code></p>\n{}", hunk.file, hunk_lines(hunk));
  return document(verdict_words(result) + ": " + configuration(result), body);
}

}  // namespace flushproof::report
