// One CPU's state, as a card.
#include <map>

#include "report/html/trace.hpp"

namespace flushproof::report {
namespace {

struct Held {
  std::string text;
  Standing standing = Standing::unmarked;
};

Html held_list(std::string_view title, const std::vector<Held>& items) {
  constexpr std::size_t most_shown = 16;
  constexpr std::array<std::string_view, 4> standings{"", "", "retired", "dead"};
  Html list;
  for (std::size_t i = 0; i < std::min(items.size(), most_shown); ++i) {
    const std::string_view standing = standings.at(static_cast<std::size_t>(items[i].standing));
    list += html(R"(<div class="{}">{}{}</div>)", standing, items[i].text,
                 standing.empty() ? "" : fmt::format(" ({})", standing));
  }
  if (items.size() > most_shown) list += html("<div>and {} more</div>", items.size() - most_shown);
  if (items.empty()) list = html(R"(<div class="quiet">none</div>)");
  return html("<dt>{}</dt><dd>{}</dd>", title, list);
}

/// The model keeps a thing once per mark. Here it shows once, with the worst, and the worst first.
template <class Cached, class Describe>
std::vector<Held> held_in(const Cached& cache, const Describe& describe) {
  std::map<std::string, Standing> worst;
  for (const auto& row : cache) {
    Standing& standing = worst[describe(row.first)];
    standing = std::max(standing, row.first.mark.standing);
  }
  std::vector<Held> items;
  items.reserve(worst.size());
  for (const auto& [text, standing] : worst) items.push_back({text, standing});
  std::ranges::sort(items, [](const Held& a, const Held& b) {
    return std::tie(b.standing, a.text) < std::tie(a.standing, b.text);
  });
  return items;
}

std::string entry_text(const Entry& entry, const Names& names) {
  const std::string freed = entry.is_leaf() ? "a freed page" : "a freed table";
  std::string text = fmt::format("{} → {}", names.address(entry.va),
                                 entry.target_freed ? freed : names.page(entry.target));
  if (entry.is_leaf()) {
    const auto flag = [&](Rights bit, char c) { return (entry.rights & bit) != 0 ? c : '-'; };
    text += {' ', flag(right::read, 'r'), flag(right::write, 'w'), flag(right::exec, 'x')};
  }
  if (entry.is_leaf() && entry.size() > page_size) text += ", " + size_words(entry.size());
  if (entry.global()) return text + ", global";
  return entry.asid == 0 ? text : fmt::format("{}, ASID {}", text, entry.asid);
}

std::vector<Held> buffered_in(const std::vector<Buffered>& buffer, const Names& names) {
  std::vector<Held> items;
  for (const Buffered& item : buffer) {
    using enum Buffered::Kind;
    if (item.kind == store) {
      items.push_back({names.cell(item.at) + " = " + names.value(item.at, item.value)});
    } else if (item.kind == code) {
      items.push_back({"new code of " + names.page(item.at.address)});
    } else if (item.kind == request) {
      items.push_back({fmt::format("request to CPU {}", item.call.target)});
    } else if (item.is_read()) {
      items.push_back({(item.kind == load ? "load of " : "atomic on ") + names.cell(item.at)});
    } else if (item.kind == barrier) {
      items.push_back({"barrier"});
    } else {
      items.push_back({item.kind == ack ? "acknowledgement" : "end of its part in a grace period"});
    }
  }
  return items;
}

std::vector<Held> pending_at(const Machine<>& machine, Cpu cpu, const Names& names) {
  std::vector<Held> items;
  for (const auto& [call, is_there] : machine.requests.pending) {
    if (call.target != cpu) continue;
    items.push_back(
        {call.delivery == Delivery::callback
             ? names.pointer(call.function) + "(), after a grace period"
             : fmt::format("{}() from CPU {}", names.pointer(call.function), call.sender)});
  }
  for (const auto& [broadcast, is_there] : machine.paging.broadcasts) {
    if (broadcast.target == cpu)
      items.push_back({fmt::format("broadcast from CPU {}", broadcast.issuer)});
  }
  return items;
}

std::string_view mode_of(const Hart<Concrete>& hart) {
  if (hart.in_firmware) return "in firmware";
  if (hart.in_ipi) return "in a handler";
  if (hart.irqs_off) return "kernel, IRQs off";
  return hart.user ? "user mode" : "kernel";
}

}  // namespace

Html cpu_state_html(const Machine<>& machine, Cpu cpu, const Names& names) {
  const Mmu<Concrete>& mmu = machine.paging.mmus[cpu];
  const auto entry = [&](const Entry& it) { return entry_text(it, names); };
  const auto code = [&](const OldCode& it) { return "old code of " + names.page(it.page); };
  Html lists = html("<dt>Root</dt><dd>{}{}</dd>", names.page(mmu.root),
                    mmu.asid == 0 ? "" : fmt::format(", ASID {}", mmu.asid));
  lists += held_list("TLB", held_in(mmu.tlb, entry));
  lists += held_list("Walk cache", held_in(mmu.walk_cache, entry));
  lists += held_list("Icache", held_in(mmu.icache, code));
  if (!machine.backlogs.empty())
    lists += held_list("Buffer", buffered_in(machine.backlogs[cpu].buffer, names));
  lists += held_list("Pending", pending_at(machine, cpu, names));
  return html(R"(<div class="card" data-cpu="{0}"><b>CPU {0}</b> {1}<dl>{2}</dl></div>)", cpu,
              mode_of(machine.harts[cpu]), lists);
}

}  // namespace flushproof::report
