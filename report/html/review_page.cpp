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

Html shift_badge(Shift shift) {
  return badge(name(shift), shift <= Shift::fixed, shift == Shift::broken);
}

Html comparisons_table(const ProtocolReview& protocol) {
  Html rows;
  for (const Comparison& comparison : protocol.comparisons) {
    rows += html("<tr><th>{}</th>{}{}<td>{}</td></tr>\n", name(comparison.memory),
                 side_cell(comparison.before), side_cell(comparison.after),
                 shift_badge(shift_of(comparison)));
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
  Html rows;
  for (const auto& [function, before, after] : protocol.costs) {
    rows += html("<tr><th colspan=\"3\"><code>{}()</code></th></tr>\n", function);
    for (std::size_t i = 0; i < cost_names.size(); ++i) {
      const CostRange old = before.value_or(CallCosts{}).at(i);
      const CostRange now = after.value_or(CallCosts{}).at(i);
      if (i > 0 && old == CostRange{} && now == CostRange{}) continue;
      const bool differs = before && after && old != now;
      rows += html("<tr><td>{}</td>{}{}</tr>\n", cost_names.at(i), cost_cell(before, i, differs),
                   cost_cell(after, i, differs));
    }
  }
  return html(R"(<h3>Costs per call, least to most</h3>
<table class="costs">
<tr><td></td><th>Before</th><th>After</th></tr>
{}</table>
<p class="quiet">Counted under {}. A + means that a loop can add more. {}</p>
)",
              rows, name(protocol.comparisons.front().memory),
              protocol.costs_cut_by.empty()
                  ? ""
                  : "Not every path was explored: " + protocol.costs_cut_by + ".");
}

/// The trace of what is new, or else of what was fixed, under the strongest model that shows it.
Html telling_trace(const ProtocolReview& protocol, const TextStyle& style,
                   const std::string& anchor) {
  if (!protocol.needs.empty()) {
    const NewNeed& need = protocol.needs.front();
    return html("<h3>After the patch, {}: {}</h3>\n{}", need_words(need), verdict_badge(need.after),
                trace_html(need.after, style, anchor));
  }
  for (const Shift shift : {Shift::broken, Shift::fixed}) {
    const auto found = std::ranges::find(protocol.comparisons, shift,
                                         [](const Comparison& it) { return shift_of(it); });
    if (found == protocol.comparisons.end()) continue;
    const Result& result = (shift == Shift::broken ? found->after : found->before).result;
    return html("<h3>{} the patch, under {}: {}</h3>\n{}",
                shift == Shift::broken ? "After" : "Before", name(found->memory),
                verdict_badge(result), trace_html(result, style, anchor));
  }
  return {};
}

/// Those of the weakest model that was tried, which has all that the others find.
Html findings_and_races(const ProtocolReview& protocol, const TextStyle& style,
                        const std::string& anchor) {
  const auto& [memory, before, after, delta, shifts] = protocol.comparisons.back();
  std::vector<Finding> old = after.result.findings;
  std::erase_if(old, [&fresh = delta.fresh](const Finding& it) {
    return std::ranges::count(fresh, it.run, &Finding::run) > 0;
  });
  Html all;
  const auto add = [&](const char* title, const Result& result, std::span<const Finding> findings) {
    if (findings.empty()) return;
    all += html("<h3>{}: {}</h3>\n{}", title, counted(findings.size(), "finding"),
                findings_html(result, findings, style, anchor + title[0]));
  };
  add("New", after.result, delta.fresh);
  add("Fixed", before.result, delta.fixed);
  add("With or without the patch", after.result, old);
  std::vector<std::pair<std::string, Html>> races;
  races.reserve(shifts.size());
  for (const auto& [race, shift] : shifts) races.emplace_back(race, shift_badge(shift));
  return all += races_list(races);
}

Html patch_section(const Review& review, std::size_t index, const TextStyle& style) {
  const PatchReview& patch = review.patches[index];
  Html body =
      html("<h1>{} {}</h1>\n<p>{} <a href=\"#reply-{}\">A reply to paste</a> is below.</p>\n",
           judgement_badge(judgement_of(patch)), patch.title, summary(patch), index + 1);
  for (unsigned number = 0; const ProtocolReview& protocol : patch.protocols) {
    const std::string anchor = fmt::format("step-{}-{}", index + 1, ++number);
    body += html("<h2>{}</h2>\n{}", configuration(protocol), comparisons_table(protocol));
    body += paragraphs(fine_print(review, protocol, style));
    body += html("{}{}{}", costs_table(protocol), telling_trace(protocol, style, anchor),
                 findings_and_races(protocol, style, anchor));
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
  return html("{}<h2 id=\"reply-{}\">For your reply</h2>\n<pre class=\"report\">{}</pre>\n", body,
              index + 1, reply(review, patch));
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
    body +=
        html("<section id=\"patch-{}\">\n{}</section>\n", i + 1, patch_section(review, i, style));
  }
  return document(fmt::format("{}: {}", name(judgement_of(review)), subject), body);
}

}  // namespace flushproof::report
