#include "analysis/results/findings.hpp"

#include <algorithm>

namespace flushproof {
namespace {

bool accounts_for(std::span<const Finding> known, const Finding& found, const SamePlace& is_same) {
  bool has_symptom = false;
  bool has_reordering = false;
  for (const Finding& old : known) {
    if (old.race != found.race) continue;
    const bool is_alike = old.kind == found.kind && is_same(old.cause, found.cause) &&
                          is_same(old.effect, found.effect);
    if (is_alike && old.reordered.empty()) return true;
    has_symptom = has_symptom || is_alike;
    for (const Overtaking& pair : found.reordered) {
      if (old.reordered.empty()) break;
      const Overtaking& ruled_out = old.reordered.front();
      has_reordering = has_reordering || (pair.is_early ? is_same(ruled_out.later, pair.later)
                                                        : is_same(ruled_out.earlier, pair.earlier));
    }
  }
  return has_symptom && has_reordering;
}

}  // namespace

std::string Finding::id() const {
  std::uint64_t code = 1;
  const auto add = [&](std::string_view text) {
    for (const char c : text) code = hash_mix(code, static_cast<unsigned char>(c));
    code = hash_mix(code, every);
  };
  const auto add_place = [&](const Place& place) {
    add(place.function + " " + place.code + " " + std::to_string(place.repeat));
  };
  add(name(kind));
  add(race);
  add_place(cause);
  add_place(effect);
  for (const Overtaking& pair : reordered) {
    add_place(pair.earlier);
    add_place(pair.later);
  }
  constexpr std::string_view digits = "0123456789abcdef";
  std::string text(8, '0');
  for (char& digit : text)
    digit = digits[std::exchange(code, code / digits.size()) % digits.size()];
  return text;
}

std::vector<Finding> beyond(std::span<const Finding> known, std::span<const Finding> found,
                            const SamePlace& is_same) {
  std::vector<Finding> rest;
  std::ranges::copy_if(found, std::back_inserter(rest),
                       [&](const Finding& it) { return !accounts_for(known, it, is_same); });
  return rest;
}

}  // namespace flushproof
