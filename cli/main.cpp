#include <filesystem>
#include <flushproof/core/refusal.hpp>

#include "cli/batch/children.hpp"
#include "cli/commands.hpp"
#include "cli/piped.hpp"

namespace flushproof::cli {
namespace {

Exit dispatch(const Invocation& invocation) {
  if (!invocation.text.empty()) {
    print(invocation.text);
    return Exit::fine;
  }
  if (invocation.command == "list") return list();
  if (invocation.command == "manual") return manual();
  if (invocation.command == "completion") return completion();
  if (invocation.command == "check") return check(invocation);
  if (invocation.command == "assumptions") return assumptions(invocation);
  if (invocation.command == "mutate") return mutate(invocation);
  if (invocation.command == "review") return review(invocation);
  if (invocation.command == "replay") return replay(invocation);
  if (invocation.command == "litmus") return litmus(invocation);
  if (invocation.command == "batch") return batch(invocation);
  return main_job(invocation);
}

Exit run(const std::vector<std::string>& arguments) {
  try {
    return dispatch(with_piped_patch(parse(arguments)));
  } catch (const Refusal& refusal) {
    complain("error", refusal.what());
  } catch (const std::filesystem::filesystem_error& error) {
    complain("error", error.what());
  } catch (const std::bad_alloc&) {
    complain("error", "the input is too large for the memory that there is");
  } catch (const std::exception& error) {
    complain("internal error", error.what());
    return Exit::internal_error;
  }
  return Exit::bad_input;
}

}  // namespace
}  // namespace flushproof::cli

int main(int argc, char** argv) {
  flushproof::cli::handle_signals();
  flushproof::cli::follow_batch();
  const auto exit = flushproof::cli::run({argv + 1, argv + argc});
  flushproof::cli::die_if_signalled();
  return static_cast<int>(exit);
}
