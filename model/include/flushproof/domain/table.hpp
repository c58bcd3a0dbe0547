// The one container of machine state.
#pragma once

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "flushproof/domain/domain.hpp"

namespace flushproof {

/// A finite map from plain keys to values of a domain. A key that is absent has the value 0, or
/// false, and is never stored: equal tables are equal row by row.
template <class Key, class Value>
class Table {
 public:
  using Row = std::pair<Key, Value>;

  [[nodiscard]] Value get(const Key& key) const {
    const auto row = find(key);
    return row != rows_.end() && row->first == key ? row->second : Value{};
  }

  void set(const Key& key, const Value& value) {
    const auto row = rows_.begin() + (find(key) - rows_.cbegin());
    const bool stored = row != rows_.end() && row->first == key;
    if (is_zero(value)) {
      if (stored) rows_.erase(row);
    } else if (stored) {
      row->second = value;
    } else {
      rows_.emplace(row, key, value);
    }
  }

  /// `doomed(key)` is a plain or a domain Boolean.
  template <class Predicate>
  void erase_if(const Predicate& doomed) {
    for (auto& [key, value] : rows_) value = ite(doomed(key), Value{}, value);
    std::erase_if(rows_, [](const Row& row) { return is_zero(row.second); });
  }

  /// Sets each key of either table to `both(its value here, its value in other)`.
  template <class Both>
  void combine(const Table& other, const Both& both) {
    const std::vector<Row> own = std::exchange(rows_, {});
    auto a = own.begin();
    auto b = other.begin();
    while (a != own.end() || b != other.end()) {
      const bool in_own = b == other.end() || (a != own.end() && !(b->first < a->first));
      const bool in_other = !in_own || (b != other.end() && a->first == b->first);
      const Key& key = in_own ? a->first : b->first;
      const Value value =
          both(in_own ? (a++)->second : Value{}, in_other ? (b++)->second : Value{});
      if (!is_zero(value)) rows_.emplace_back(key, value);
    }
  }

  /// The rows with `first <= key < last`.
  [[nodiscard]] std::span<const Row> range(const Key& first, const Key& last) const {
    return {find(first), find(last)};
  }

  // A table of Booleans is a set. Iterating gives each item with the condition that it is in.

  void insert(const Key& key, const Value& condition = Value{true}) {
    if (!is_zero(condition)) set(key, get(key) || condition);
  }

  template <class Predicate>
  [[nodiscard]] Value any(const Predicate& matches) const {
    Value found{};
    for (const auto& [key, in] : rows_) found = found || (in && Value{matches(key)});
    return found;
  }

  /// Replaces each item with what `edit(item&)` makes of it.
  template <class Edit>
  void transform(const Edit& edit) {
    for (auto [key, in] : std::exchange(rows_, {})) {
      edit(key);
      insert(key, in);
    }
  }

  [[nodiscard]] auto begin() const { return rows_.begin(); }
  [[nodiscard]] auto end() const { return rows_.end(); }
  [[nodiscard]] bool empty() const { return rows_.empty(); }
  [[nodiscard]] const std::vector<Row>& rows() const { return rows_; }

 private:
  [[nodiscard]] auto find(const Key& key) const {
    return std::partition_point(rows_.begin(), rows_.end(),
                                [&](const Row& row) { return row.first < key; });
  }

  std::vector<Row> rows_;
};

template <class Key, class Value>
bool operator==(const Table<Key, Value>& a, const Table<Key, Value>& b) {
  return a.rows() == b.rows();
}

template <Domain D, class Item>
using Set = Table<Item, Bool<D>>;

}  // namespace flushproof
