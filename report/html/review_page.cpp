// The page of `review`.
#include "report/html/page.hpp"
#include "report/html/parts.hpp"
#include "report/html/trace.hpp"
#include "report/words.hpp"

namespace flushproof::report {
namespace {

Html judgement_badge(Judgement judgement) {
  return badge(name(judgement), judgement == Judgement::passed, judgement == Judgement::broken);
}

Html side_cell(const Side& side) {
  return html(R"(<td>{} <span class="quiet">{}</span></td>)", verdict_badge(side.result),
              needs_words(side));
}

Html comparisons_table(const ProtocolReview& protocol) {
  Html rows;
  for (const Comparison& comparison : protocol.comparisons) {
    const Shift shift = shift_of(comparison);
    rows += html("<tr><th>{}</th>{}{}<td>{}</td></tr>\n", name(comparison.memory),
                 side_cell(comparison.before), side_cell(comparison.after),
                 badge(name(shift), shift <= Shift::fixed, shift == Shift::broken));
  }
  return html(R"(<table class="verdicts">
<tr><th>Memory</th><th>Before</th><th>After</th><th>The patch</th></tr>
{}</table>
)",
              rows);
}

Html cost_cell(const std::optional<CallCosts>& costs, std::size_t index, bool stands_out) {
  const std::string words = costs ? range_words(costs->at(index)) : "-";
  return stands_out ? html("<td><mark>{}</mark></td>", words) : html("<td>{}</td>", words);
}

Html costs_table(const ProtocolReview& protocol) {
  if (protocol.costs.empty()) return {};
  Html heads;
  for (const std::string_view cost : cost_names) heads += html("<th>{}</th>", cost);
  Html rows;
  for (const FunctionCosts& function : protocol.costs) {
    Html before;
    Html after;
    for (std::size_t i = 0; i < cost_names.size(); ++i) {
      const bool differs =
          function.before && function.after && function.before->at(i) != function.after->at(i);
      before += cost_cell(function.before, i, differs);
      after += cost_cell(function.after, i, differs);
    }
    rows += html(R"(<tr><th rowspan="2"><code>{}()</code></th><td>before</td>{}</tr>
<tr><td>after</td>{}</tr>
)",
                 function.function, before, after);
  }
  return html(R"(<h3>Costs per call, least to most</h3>
<table class="costs">
<tr><th>Function</th><td></td>{}</tr>
{}</table>
<p class="quiet">Counted under {}. A + means that a loop can add more. {}</p>
)",
              heads, rows, name(protocol.comparisons.front().memory),
              protocol.costs_cut_by.empty()
                  ? ""
                  : "Not every path was explored: " + protocol.costs_cut_by + ".");
}

/// The trace of what is new, or else of what was fixed, under the strongest model that shows it.
Html telling_trace(const ProtocolReview& protocol, const TextStyle& style) {
  for (const Shift shift : {Shift::broken, Shift::fixed}) {
    const auto found = std::ranges::find(protocol.comparisons, shift, shift_of);
    if (found == protocol.comparisons.end()) continue;
    const Result& result = (shift == Shift::broken ? found->after : found->before).result;
    return html("<h3>{} the patch, under {}: {}</h3>\n{}",
                shift == Shift::broken ? "After" : "Before", name(found->memory),
                verdict_badge(result), trace_html(result, style));
  }
  return {};
}

Html patch_section(const Review& review, const PatchReview& patch, const TextStyle& style) {
  Html body = html("<h1>{} {}</h1>\n<p>{}</p>\n", judgement_badge(judgement_of(patch)), patch.title,
                   summary(patch));
  for (const ProtocolReview& protocol : patch.protocols) {
    body += html("<h2>{}</h2>\n{}{}{}", protocol.configuration, comparisons_table(protocol),
                 costs_table(protocol), telling_trace(protocol, style));
  }
  body += html("<h2>The diff</h2>\n");
  for (const HunkReview& hunk : patch.hunks) {
    body += html("<p><code>{}:{}</code> {} {}</p>\n{}", hunk.file, hunk.line,
                 badge(name(hunk.coverage), hunk.coverage == Coverage::checked, false), hunk.reason,
                 hunk_lines(hunk));
  }
  return html("<section>\n{}<h2>For your reply</h2>\n<pre class=\"report\">{}</pre>\n</section>\n",
              body, reply(review, patch, style));
}

}  // namespace

std::string as_html(const Review& review, const TextStyle& style) {
  Html body;
  for (const std::string& note : review.notes)
    body += html("<p class=\"quiet\">Note: {}.</p>\n", note);
  for (const PatchReview& patch : review.patches) body += patch_section(review, patch, style);
  const std::string subject = review.patches.size() == 1
                                  ? review.patches.front().title
                                  : fmt::format("a series of {} patches", review.patches.size());
  return document(fmt::format("{}: {}", name(judgement_of(review)), subject), body);
}

}  // namespace flushproof::report
