#include "report/html/trace.hpp"

#include <map>
#include <ranges>

#include "report/words.hpp"

namespace flushproof::report {
namespace {

/// A request or a broadcast, between two moments.
struct Arrow {
  Cpu from = 0;
  Cpu to = 0;
  std::size_t sent = 0;
  std::optional<std::size_t> taken{};
};

/// Of equal requests, the first sent is the first taken.
std::vector<Arrow> request_arrows(const Story& story, Cpu cpus) {
  std::vector<Arrow> arrows;
  std::multimap<std::tuple<Cpu, Cpu, Level, Address, std::uint64_t>, std::size_t> open;
  for (std::size_t i = 0; i < story.moments.size(); ++i) {
    const Moment& moment = story.moments[i];
    const auto send = [&](Cpu to, Level level, const auto& request) {
      open.insert({{moment.cpu, to, level, request.function, request.argument}, arrows.size()});
      arrows.push_back({moment.cpu, to, i});
    };
    if (const auto* ipi = moment.statement->as<op::SendIpi>();
        ipi != nullptr && ipi->target < cpus) {
      send(static_cast<Cpu>(ipi->target), Level::ipi, *ipi);
    } else if (const auto* firmware = moment.statement->as<op::FirmwareCall>()) {
      for (Cpu to = 0; to < cpus; ++to) {
        if ((firmware->targets >> to & 1) != 0) send(to, Level::firmware, *firmware);
      }
    } else if (const auto* interrupt = moment.statement->as<op::Interrupt>()) {
      const Call& call = interrupt->call;
      const auto [first, last] =
          open.equal_range({call.sender, call.target, call.level, call.function, call.argument});
      if (first != last) arrows[open.extract(first).mapped()].taken = i;
    }
  }
  return arrows;
}

class Lanes {
 public:
  Lanes(const Result& result, bool in_full, std::string anchor)
      : result_(&result),
        anchor_(std::move(anchor)),
        story_(tell(result)),
        layout_(lay_out(story_, *result.program, in_full)),
        arrows_(request_arrows(story_, result.platform.cpus())) {
    tell(result, [this](std::size_t index, const Machine<>& machine, const Names&) {
      follow_broadcasts(index, machine);
    });
    // Only the CPUs that take part. On a small machine, being sent something is enough.
    constexpr Cpu small_machine = 4;
    for (const Arrow& each : arrows_) {
      if (result.platform.cpus() <= small_machine) lanes_[each.to];
    }
    for (const std::size_t index : layout_.shown) lanes_[story_.moments[index].cpu];
    for (const Remark& remark : layout_.remarks) lanes_[remark.cpu];
    std::size_t next = 0;
    for (auto& lane : lanes_) lane.second = next++;
    tell(result, [this](std::size_t index, const Machine<>& machine, const Names& names) {
      while (states_.size() < layout_.shown.size() && end_of_row(states_.size()) == index)
        note_state(machine, names);
    });
  }

  [[nodiscard]] Html draw() const {
    Html heads;
    Html lines;
    for (const auto& [cpu, lane] : lanes_) {
      heads += html(R"(<b style="--lane:{}">CPU {}</b>)", lane, cpu);
      lines += html(R"(<i class="lifeline" style="--lane:{}"></i>)", lane);
    }
    Html steps;
    for (std::size_t row = 0; row < layout_.shown.size(); ++row) steps += step(row);
    for (const Arrow& each : arrows_) lines += arrow(each);
    return html(R"(<p class="diagnosis">{} {}</p>
<div class="trace" tabindex="0" style="--lanes:{};--rows:{}">
<div class="heads">{}</div>
<div class="steps">
{}{}</div>
</div>
<p class="quiet">Minimised and replayed; {} folded. An arrow is an IPI, a firmware call or a
broadcast; a dashed one is never taken. A cache shows all that it may hold.</p>
)",
                with_links(layout_.marked_diagnosis),
                repair(*result_) + (result_->repair ? " " : "") + dependence(*result_),
                lanes_.size(), layout_.shown.size(), heads, steps, lines,
                counted(layout_.steps_folded, "step"));
  }

 private:
  /// Equal broadcasts merge, so they are read off the machine and not the operations.
  void follow_broadcasts(std::size_t index, const Machine<>& machine) {
    const auto& under_way = machine.paging.broadcasts;
    std::erase_if(open_broadcasts_, [&](const auto& open) {
      if (!under_way.get(open.first)) arrows_[open.second].taken = index;
      return !under_way.get(open.first);
    });
    for (const auto& row : under_way) {
      const auto is_it = [&](const auto& open) { return open.first == row.first; };
      if (std::ranges::any_of(open_broadcasts_, is_it)) continue;
      open_broadcasts_.emplace_back(row.first, arrows_.size());
      arrows_.push_back({row.first.issuer, row.first.target, index});
    }
  }

  /// The last moment that is part of it: a store that nothing passes drains within its own row.
  [[nodiscard]] std::size_t end_of_row(std::size_t row) const {
    const auto& moments = story_.moments;
    const std::size_t next =
        row + 1 < layout_.shown.size() ? layout_.shown[row + 1] : moments.size();
    std::size_t last = layout_.shown[row];
    for (std::size_t i = last + 1;
         i < next && (moments[i].event->item || moments[i].statement->attached); ++i) {
      if (moments[i].event->item) last = i;
    }
    return last;
  }

  /// Each number of a step leads to its row.
  [[nodiscard]] Html with_links(std::string_view text) const {
    Html linked;
    for (bool is_number = false; const auto part : text | std::views::split(Story::citation)) {
      const std::string words(part.begin(), part.end());
      linked += std::exchange(is_number, !is_number)
                    ? html(R"(<a class="cite" href="#{0}-{1}">{1}</a>)", anchor_, words)
                    : html("{}", words);
    }
    return linked;
  }

  /// A row holds only the cards that differ from the row before.
  void note_state(const Machine<>& machine, const Names& names) {
    Html& changed = states_.emplace_back();
    for (const auto& lane : lanes_) {
      const Html card = cpu_state_html(machine, lane.first, names);
      if (std::exchange(last_cards_[lane.first], card) != card) changed += card;
    }
  }

  [[nodiscard]] Html step(std::size_t row) const {
    const Program& program = *result_->program;
    const Moment& moment = story_.moments[layout_.shown[row]];
    Html detail;
    if (const Statement& statement = *moment.statement; statement.function != no_index) {
      detail = html(R"( <span class="place">{}() {}</span>)",
                    program.functions[statement.function].name, program.describe(statement.where));
      if (const std::string line = source_line(*result_, statement.where); !line.empty())
        detail += html("<code>{}</code>", line);
    }
    if (!states_[row].markup.empty())
      detail += html("<details><summary>state</summary>{}</details>", states_[row]);
    Html remarks;
    for (const Remark& remark : layout_.remarks) {
      if (remark.moment != layout_.shown[row]) continue;
      const bool is_last = row + 1 == layout_.shown.size();
      remarks += html(R"(<div class="remark {}" style="--lane:{}">{}</div>)",
                      is_last ? "bad" : "open", lanes_.at(remark.cpu), with_links(remark.text));
    }
    return html(
        R"(<div class="step" id="{5}-{0}" style="--row:{0}"><span class="number">{0}</span>)"
        R"(<div class="event" style="--lane:{1}"><span class="what{6}">{2}</span>{3}</div>{4}</div>)"
        "\n",
        row + 1, lanes_.at(moment.cpu), moment.text, detail, remarks, anchor_,
        moment.is_held || moment.statement->issue.age > 0 ? " reordered" : "");
  }

  [[nodiscard]] Html arrow(const Arrow& arrow) const {
    const auto& shown = layout_.shown;
    if (!std::ranges::binary_search(shown, arrow.sent) || !lanes_.contains(arrow.from) ||
        !lanes_.contains(arrow.to)) {
      return {};
    }
    const auto row_of = [&](std::size_t index) {
      return std::ranges::lower_bound(shown, index) - shown.begin() + 1;
    };
    const std::size_t from = lanes_.at(arrow.from);
    const std::size_t to = lanes_.at(arrow.to);
    const std::string_view sideways = to > from ? "right" : "left";
    return html(R"(<i class="arrow {} {}" title="CPU {} to CPU {}" )"
                R"(style="grid-row:{}/{};grid-column:{}/{}"></i>)",
                from == to ? "own" : sideways, arrow.taken ? "taken" : "pending", arrow.from,
                arrow.to, row_of(arrow.sent), row_of(arrow.taken.value_or(story_.moments.size())),
                std::min(from, to) + 2, std::max(from, to) + 2);
  }

  const Result* result_;
  std::string anchor_;
  Story story_;
  Layout layout_;
  std::vector<Arrow> arrows_;
  std::vector<std::pair<Broadcast, std::size_t>> open_broadcasts_;
  std::map<Cpu, std::size_t> lanes_;
  std::map<Cpu, Html> last_cards_;
  std::vector<Html> states_;
};

}  // namespace

Html trace_html(const Result& result, const TextStyle& style, const std::string& anchor) {
  return Lanes(result, style.full_trace, anchor).draw();
}

Html findings_html(const Result& result, std::span<const Finding> findings, const TextStyle& style,
                   const std::string& anchor) {
  Html all;
  // What the first depends on says nothing of the others.
  Result other = result;
  other.alternatives.clear();
  other.repair.reset();
  for (const Finding& finding : findings) {
    other.outcome.counterexample = *finding.run;
    all += html("<details class=\"finding\"><summary>{} <code>{}</code></summary>\n{}</details>\n",
                finding_words(finding), finding.id(),
                trace_html(other, style, anchor + "-" + finding.id()));
  }
  return all;
}

}  // namespace flushproof::report
