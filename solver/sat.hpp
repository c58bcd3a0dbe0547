// Asking Z3.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "solver/term.hpp"

namespace flushproof::solver {

/// Called now and then, from any thread, but from one at a time. It throws to stop the work.
using Poll = std::function<void()>;

/// Z3 gave up. The text is its reason.
class Unknown : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Values for the free terms.
class Model {
 public:
  explicit Model(Z3_model model);

  bool operator()(const Truth& truth) const;
  std::uint64_t operator()(const Bits& bits) const;

 private:
  [[nodiscard]] Z3_ast evaluate(Z3_ast term) const;

  std::shared_ptr<_Z3_model> model_;
};

/// A model in which all of `conditions` hold, if there is one. `effort` bounds the work in Z3's own
/// units, which don't depend on the machine's speed; 0 is no bound. Throws Unknown.
std::optional<Model> satisfy(const std::vector<Truth>& conditions, const Poll& poll = {},
                             unsigned effort = 0);

/// In doubt, it is.
bool is_possible(const Truth& goal, const Poll& poll);

/// The same question in SMT-LIB 2.
std::string to_smt2(const std::vector<Truth>& conditions);

}  // namespace flushproof::solver
