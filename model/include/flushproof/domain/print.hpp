// Any state as text, and what differs between two states, by the walk of reflect.hpp.
#pragma once

#include <ostream>
#include <sstream>
#include <string>
#include <vector>

#include "flushproof/domain/reflect.hpp"

namespace flushproof {

template <class T>
void print(std::ostream& out, const T& value) {
  const char* separator = "";
  const auto next = [&]() -> std::ostream& { return out << std::exchange(separator, ", "); };
  if constexpr (Record<T>) {
    if constexpr (requires { T::mnemonic; }) out << T::mnemonic;
    out << '{';
    for_each_field([&](const char* name, const auto& x) { print(next() << name << ": ", x); },
                   value);
    out << '}';
  } else if constexpr (std::ranges::range<T>) {
    out << '[';
    for (const auto& element : value) print(next(), element);
    out << ']';
  } else if constexpr (IsVariant<T>) {
    std::visit([&](const auto& held) { print(out, held); }, value);
  } else if constexpr (requires { value.second; }) {
    print(out, value.first);
    if constexpr (!std::same_as<decltype(value.second), bool>) print(out << " = ", value.second);
  } else if constexpr (requires { name(value); }) {
    out << name(value);
  } else if constexpr (std::same_as<T, bool>) {
    out << (value ? "true" : "false");
  } else if constexpr (std::integral<T> || std::is_enum_v<T>) {
    const auto number = static_cast<std::uint64_t>(value);
    if (number > 9) out << "0x";
    out << std::hex << number << std::dec;
  } else {
    out << value;
  }
}

template <class T>
std::string to_text(const T& value) {
  std::ostringstream out;
  print(out, value);
  return out.str();
}

template <Record T>
std::ostream& operator<<(std::ostream& out, const T& value) {
  print(out, value);
  return out;
}

/// One line per difference, such as "harts[1].irqs_off: false -> true".
template <class T>
std::vector<std::string> diff(const T& before, const T& after, const std::string& path = "") {
  std::vector<std::string> lines;
  const auto descend = [&](const std::string& inner, const auto& x, const auto& y) {
    for (auto& line : diff(x, y, inner)) lines.push_back(std::move(line));
  };
  if constexpr (Record<T>) {
    const std::string prefix = path.empty() ? "" : path + ".";
    for_each_field(
        [&](const char* name, const auto& x, const auto& y) { descend(prefix + name, x, y); },
        before, after);
  } else if constexpr (IsTable<T>) {
    const auto only_in = [&](const T& table, const T& other, const char* sign) {
      for (const auto& row : table) {
        if (other.get(row.first) != row.second) lines.push_back(path + sign + to_text(row));
      }
    };
    only_in(before, after, ": - ");
    only_in(after, before, ": + ");
  } else if (before != after) {
    if constexpr (std::ranges::range<T>) {
      for (std::size_t i = 0; before.size() == after.size() && i < before.size(); ++i) {
        descend(path + "[" + std::to_string(i) + "]", before[i], after[i]);
      }
    }
    if (lines.empty()) lines.push_back(path + ": " + to_text(before) + " -> " + to_text(after));
  }
  return lines;
}

}  // namespace flushproof
