// What a verdict covers: the code, the hardware, and what was proved of them.
#include <fmt/format.h>

#include "report/result.hpp"
#include "report/words.hpp"

namespace flushproof::report {
namespace {

std::string assumptions(const Platform<>& platform) {
  std::array<std::vector<std::string_view>, 2> names;
  for (const auto& known : known_assumptions) {
    if (known.applies_to(platform.arch))
      names.at(platform.assumed[known.assumption] ? 1 : 0).push_back(known.name);
  }
  std::string text;
  for (const bool assumed : {true, false}) {
    const auto& list = names.at(assumed ? 1 : 0);
    text += paragraph(fmt::format("{}: {}.", assumed ? "Assumed" : "Not assumed",
                                  list.empty() ? "none" : fmt::format("{}", fmt::join(list, ", "))),
                      2);
  }
  return text;
}

/// A search that has never asked about one would have gone the same way without it. And what holds
/// where the hardware promises less does not rest on it.
std::string reliance(const Result& result) {
  std::vector<std::string> clauses;
  for (const auto& known : known_assumptions) {
    const bool is_assumed = result.platform.assumed[known.assumption];
    if (!result.consulted.test(static_cast<std::size_t>(known.assumption)) ||
        !known.applies_to(result.platform.arch) || is_assumed == known.allows_more)
      continue;
    clauses.push_back(is_assumed ? fmt::format("that {} ({})", known.claim, known.name)
                                 : fmt::format("hardware without {}", known.name));
  }
  if (clauses.empty()) return "That assumes nothing that the manuals leave open.";
  return fmt::format("That assumes {}, and nothing else that the manuals leave open.",
                     fmt::join(clauses, ", and "));
}

std::string functions_not_run(const Result& result) {
  std::string text;
  for (const auto& [file, names] : not_run(result))
    text += paragraph(fmt::format("Not run in {}: {}.", file, fmt::join(names, ", ")), 2);
  return text;
}

}  // namespace

std::string what_holds(const Result& result) {
  const Primitives used = result.program->primitives();
  const auto uses = [&](Primitive it) { return used.test(static_cast<std::size_t>(it)); };
  std::vector<std::string_view> harms;
  if (uses(Primitive::retire) && uses(Primitive::promise))
    harms.emplace_back("use a translation once it is promised gone");
  if (uses(Primitive::write_code) && uses(Primitive::promise))
    harms.emplace_back("run old code once it is promised gone");
  if (uses(Primitive::free_page)) harms.emplace_back("reach a freed page or table");
  if (uses(Primitive::enter_user)) harms.emplace_back("use another address space's translation");
  std::string text = "No assertion fails, and nothing deadlocks.";
  if (!harms.empty()) text = fmt::format("No CPU can {}. {}", fmt::join(harms, ", or "), text);
  return text + " " + reliance(result);
}

std::string tree_scope(const Result& result, bool in_full) {
  constexpr std::string_view trusted = "Locks, RCU, cross-CPU calls and allocators are models.";
  if (!in_full) return fmt::format("{} --verbose lists what was read from the tree.", trusted);
  std::set<std::string> linked;
  for (const auto& function : result.tree_functions) linked.insert(function.second);
  std::string text =
      fmt::format("Read from the tree: {}, with its own headers. {}",
                  linked.empty() ? "no C file" : fmt::to_string(fmt::join(linked, ", ")), trusted);
  std::vector<std::string> erased;
  for (const auto& [function, real] : result.erased) {
    if (!result.models.at(function).starts_with("linux/")) erased.push_back(function + "()");
  }
  if (erased.empty()) return text;
  return text + fmt::format(" The scenario also replaces {}.", fmt::join(erased, ", "));
}

std::string tree_gaps(const Result& result, bool in_full) {
  std::size_t count = 0;
  for (const auto& file : not_run(result)) count += file.second.size();
  std::string text = in_full ? functions_not_run(result) : "";
  if (!in_full && count > 0) {
    text = paragraph(
        fmt::format("Not run: {} of the {} in the files that were read.", fmt::group_digits(count),
                    counted(result.tree_functions.size(), "function")),
        2);
  }
  return result.left_out.empty() ? text : text + paragraph("Left out: " + result.left_out, 2);
}

std::string scope(const Result& result, const TextStyle& style) {
  const Architecture& own = result.platform.switches();
  const bool is_proof = result.outcome.verdict() <= Verdict::holds_bounded;
  std::string text = is_proof && !style.verbose ? "" : assumptions(result.platform);
  if (result.memory < own.memory) {
    text += paragraph(fmt::format("Memory is {}. Real {} machines are {}, and can do more.",
                                  name(result.memory), own.name, name(own.memory)));
  }
  if (!result.tree_files.empty())
    text += paragraph(tree_scope(result, style.verbose), 2) + tree_gaps(result, style.verbose);
  for (const std::string& warning : result.warnings) text += paragraph("Note: " + warning + ".", 2);
  return text;
}

}  // namespace flushproof::report
