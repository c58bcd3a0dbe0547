#include "run/reduction/subsumption.hpp"

#include <algorithm>

namespace flushproof::props {
namespace {

/// Whether one of the `later` marks keeps loads from going back past `point` anyway.
bool is_behind(const Past& point, std::span<const Past> later) {
  return std::ranges::any_of(later, [&](const Past& mark) {
    const bool is_floor = mark.kind == Past::Kind::floor && mark.value == 0;
    return (mark.is_mark() && mark == point) ||
           (is_floor && point.kind <= Past::Kind::acquire_floor &&
            mark.at.contains(point.at.address, point.at.size));
  });
}

bool stands_for(const Past& wider, const Past& narrower) {
  return !wider.is_mark() && wider.at == narrower.at && wider.value == narrower.value &&
         (wider.recurs || !narrower.recurs);
}

}  // namespace

/// Back from the present, both must have the same overwrites, as far as `narrower` goes.
bool subsumes(std::span<const Past> wider, std::span<const Past> narrower) {
  auto match = wider.rbegin();
  for (std::size_t place = narrower.size(); place-- > 0;) {
    if (narrower[place].is_mark()) continue;
    for (; match != wider.rend() && !stands_for(*match, narrower[place]); ++match) {
      if (!is_behind(*match, narrower.subspan(place + 1))) return false;
    }
    if (match == wider.rend()) return false;
    ++match;
  }
  return true;
}

}  // namespace flushproof::props
