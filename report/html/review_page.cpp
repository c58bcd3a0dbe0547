// The page of `review`.
#include <sstream>

#include "report/html/page.hpp"
#include "report/html/parts.hpp"
#include "report/html/trace.hpp"
#include "report/review_parts.hpp"
#include "report/words.hpp"

namespace flushproof::report {
namespace {

Html judgement_badge(Judgement judgement) {
  return badge(name(judgement), judgement == Judgement::passed, judgement == Judgement::broken);
}

Html side_cell(const Side& side) {
  return html(R"(<td>{} <div class="quiet">{}</div></td>)",
              side.is_partial && !side.result.outcome.counterexample
                  ? badge(verdict_words(side), false, false)
                  : verdict_badge(side.result),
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
  return html(R"(<div class="wide"><table class="verdicts">
<tr><th>Memory</th><th>Before</th><th>After</th><th>The patch</th></tr>
{}</table></div>
)",
              rows);
}

/// In the text, a paragraph's later lines hang further in than its first.
Html paragraphs(const std::string& lines) {
  Html all;
  std::istringstream text(lines);
  std::vector<std::string> joined;
  for (std::string line; std::getline(text, line);) {
    if (joined.empty() || !line.starts_with("   ")) joined.emplace_back();
    joined.back() += line;
  }
  for (const std::string& words : joined) all += html("<p class=\"fine quiet\">{}</p>\n", words);
  return all;
}

Html cost_cell(const std::optional<CallCosts>& costs, std::size_t index, bool stands_out) {
  const std::string words = costs ? range_words(costs->at(index)) : "-";
  return stands_out ? html("<td><mark>{}</mark></td>", words) : html("<td>{}</td>", words);
}

Html costs_table(const ProtocolReview& protocol) {
  if (protocol.costs.empty()) return {};
  Html heads;
  std::vector<std::size_t> kinds;
  for (std::size_t i = 0; i < cost_names.size(); ++i) {
    const auto is_free = [&](const FunctionCosts& it) {
      return it.before.value_or(CallCosts{}).at(i) == CostRange{} &&
             it.after.value_or(CallCosts{}).at(i) == CostRange{};
    };
    if (i > 0 && std::ranges::all_of(protocol.costs, is_free)) continue;
    kinds.push_back(i);
    heads += html("<th>{}</th>", cost_names.at(i));
  }
  Html rows;
  for (const FunctionCosts& function : protocol.costs) {
    Html before;
    Html after;
    for (const std::size_t i : kinds) {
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
<div class="wide"><table class="costs">
<tr><th>Function</th><td></td>{}</tr>
{}</table></div>
<p class="quiet">Counted under {}. A + means that a loop can add more. {}</p>
)",
              heads, rows, name(protocol.comparisons.front().memory),
              protocol.costs_cut_by.empty()
                  ? ""
                  : "Not every path was explored: " + protocol.costs_cut_by + ".");
}

/// The trace of what is new, or else of what was fixed, under the strongest model that shows it.
Html telling_trace(const ProtocolReview& protocol, const TextStyle& style) {
  if (!protocol.needs.empty()) {
    const NewNeed& need = protocol.needs.front();
    return html("<h3>After the patch, {}: {}</h3>\n{}", need_words(need), verdict_badge(need.after),
                trace_html(need.after, style));
  }
  for (const Shift shift : {Shift::broken, Shift::fixed}) {
    const auto found = std::ranges::find(protocol.comparisons, shift,
                                         [](const Comparison& it) { return shift_of(it); });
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
    body += html("<h2>{}</h2>\n{}", configuration(protocol), comparisons_table(protocol));
    body += paragraphs(fine_print(review, protocol));
    body += html("{}{}", costs_table(protocol), telling_trace(protocol, style));
  }
  body += paragraphs(news(patch));
  for (const Omission& omission : patch.left_out) {
    body += html("<p>{} {}: {}.</p>\n", badge("not run", false, false), omission.protocol,
                 omission.reason);
  }
  body += html("<h2>The diff</h2>\n");
  for (const HunkReview& hunk : patch.hunks) {
    body += html("<p><code>{}:{}</code> {} {}</p>\n{}", hunk.file, hunk.line,
                 badge(hunk_words(hunk), hunk.coverage == Coverage::checked, false), hunk.reason,
                 hunk_lines(hunk));
  }
  return html("{}<h2>For your reply</h2>\n<pre class=\"report\">{}</pre>\n", body,
              reply(review, patch));
}

Html overview(const Review& review, std::string_view subject) {
  Html items;
  for (std::size_t i = 0; i < review.patches.size(); ++i) {
    items += html("<li>{} <a href=\"#patch-{}\">{}</a></li>\n",
                  judgement_badge(judgement_of(review.patches[i])), i + 1, review.patches[i].title);
  }
  return html("<nav>\n<p><b>{} {}</b></p>\n<ol>\n{}</ol>\n</nav>\n",
              judgement_badge(judgement_of(review)), subject, items);
}

}  // namespace

std::string as_html(const Review& review, const TextStyle& style) {
  const bool is_one = review.patches.size() == 1;
  std::string subject = is_one ? review.patches.front().title : series_words(review);
  if (review.patches.empty()) subject = "nothing was checked";
  Html body = is_one ? Html{} : overview(review, subject);
  for (const std::string& note : review.notes)
    body += html("<p class=\"quiet\">Note: {}.</p>\n", note);
  for (std::size_t i = 0; i < review.patches.size(); ++i) {
    body += html("<section id=\"patch-{}\">\n{}</section>\n", i + 1,
                 patch_section(review, review.patches[i], style));
  }
  return document(fmt::format("{}: {}", name(judgement_of(review)), subject), body);
}

}  // namespace flushproof::report
