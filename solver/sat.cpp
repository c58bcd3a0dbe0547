#include "solver/sat.hpp"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>

namespace flushproof::solver {
namespace {

/// Z3 calls nothing back while it solves, so another thread polls, and interrupts it.
class Watchdog {
 public:
  Watchdog(Z3_context context, const Poll& poll)
      : thread_([this, context, &poll](const std::stop_token& finished) {
          constexpr std::chrono::milliseconds interval{20};
          std::mutex mutex;
          std::unique_lock lock(mutex);
          std::condition_variable_any timer;
          while (!timer.wait_for(lock, finished, interval,
                                 [&] { return finished.stop_requested(); })) {
            try {
              if (poll && !reason_) poll();
            } catch (...) {
              reason_ = std::current_exception();
            }
            if (reason_) Z3_interrupt(context);
          }
        }) {}

  /// Throws what the poll threw.
  void finish() {
    thread_.request_stop();
    thread_.join();
    if (reason_) std::rethrow_exception(reason_);
  }

 private:
  std::exception_ptr reason_;
  std::jthread thread_;
};

template <class Handle>
auto counted(Handle handle, void (*hold)(Z3_context, Handle), void (*release)(Z3_context, Handle)) {
  Terms::current().check();
  Z3_context context = Terms::current().context();
  hold(context, handle);
  return std::shared_ptr<std::remove_pointer_t<Handle>>(
      handle, [context, release](Handle held) { release(context, held); });
}

auto tactic(Z3_tactic made) { return counted(made, Z3_tactic_inc_ref, Z3_tactic_dec_ref); }

}  // namespace

Model::Model(Z3_model model) : model_(counted(model, Z3_model_inc_ref, Z3_model_dec_ref)) {}

Z3_ast Model::evaluate(Z3_ast term) const {
  Z3_ast value = nullptr;
  Z3_model_eval(Terms::current().context(), model_.get(), term, true, &value);
  return Terms::current().checked(value);
}

bool Model::operator()(const Truth& truth) const {
  if (truth.is_constant()) return truth.is(true);
  return Z3_get_bool_value(Terms::current().context(), evaluate(truth.term())) == Z3_L_TRUE;
}

std::uint64_t Model::operator()(const Bits& bits) const {
  std::uint64_t value = bits.ones();
  if (!bits.is_constant())
    Z3_get_numeral_uint64(Terms::current().context(), evaluate(bits.term()), &value);
  return value;
}

std::optional<Model> satisfy(const std::vector<Truth>& conditions, const Poll& poll,
                             unsigned effort) {
  if (std::ranges::any_of(conditions, [](const Truth& condition) { return condition.is(false); }))
    return std::nullopt;
  Z3_context context = Terms::current().context();
  const auto symbol = [&](const char* name) { return Z3_mk_string_symbol(context, name); };

  // Most bits of most words are constant, so the formula is small once it is Boolean.
  auto pipeline = tactic(Z3_mk_tactic(context, "simplify"));
  for (const char* name : {"propagate-values", "bit-blast", "aig", "sat"}) {
    pipeline = tactic(
        Z3_tactic_and_then(context, pipeline.get(), tactic(Z3_mk_tactic(context, name)).get()));
  }
  const auto solver = counted(Z3_mk_solver_from_tactic(context, pipeline.get()), Z3_solver_inc_ref,
                              Z3_solver_dec_ref);
  const auto parameters = counted(Z3_mk_params(context), Z3_params_inc_ref, Z3_params_dec_ref);
  Z3_params_set_bool(context, parameters.get(), symbol("ctrl_c"), false);  // SIGINT is ours
  // Either of these would undo the sharing among guards.
  Z3_params_set_bool(context, parameters.get(), symbol("flat"), false);
  Z3_params_set_bool(context, parameters.get(), symbol("aig_per_assertion"), false);
  Z3_params_set_uint(context, parameters.get(), symbol("rlimit"), effort);
  Z3_solver_set_params(context, solver.get(), parameters.get());
  Terms::current().check();
  for (const Truth& condition : conditions)
    Z3_solver_assert(context, solver.get(), condition.term());

  Watchdog watchdog(context, poll);
  const Z3_lbool answer = Z3_solver_check(context, solver.get());
  watchdog.finish();
  Terms::current().check();
  if (answer == Z3_L_UNDEF) throw Unknown(Z3_solver_get_reason_unknown(context, solver.get()));
  if (answer == Z3_L_FALSE) return std::nullopt;
  return Model(Z3_solver_get_model(context, solver.get()));
}

bool is_possible(const Truth& goal, const Poll& poll) {
  constexpr unsigned effort = 20'000'000;
  try {
    return satisfy({goal}, poll, effort).has_value();
  } catch (const Unknown&) {
    return true;
  }
}

std::string to_smt2(const std::vector<Truth>& conditions) {
  std::vector<Z3_ast> terms;
  terms.reserve(conditions.size());
  for (const Truth& condition : conditions) terms.push_back(condition.term());
  const char* text = Z3_benchmark_to_smtlib_string(
      Terms::current().context(), "", "QF_BV", "unknown", "",
      static_cast<unsigned>(terms.size() - 1), terms.data(), terms.back());
  Terms::current().check();
  return text;
}

}  // namespace flushproof::solver
