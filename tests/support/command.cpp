#include "tests/support/command.hpp"

#include <map>

namespace flushproof::test {

Finished flushproof(const Words& arguments, const Launch& launch) {
  return run_program(Words{FLUSHPROOF_BINARY} + arguments, launch);
}

Finished check_target(const Words& arguments, const Launch& launch) {
  return flushproof(words_of("check --memory sc --json") + arguments, launch);
}

Finished check(const std::string& body, const std::string& options) {
  Folder folder;
  return check_target(Words{folder.write("test.c", "#include <flushproof.h>\n#line 1\n" + body)} +
                      words_of(options));
}

std::string verdict_of(const Finished& run) {
  const std::map<std::string, int> exits{{"holds", 0},     {"holds-bounded", 0},
                                         {"not-found", 0}, {"violated", 1},
                                         {"vacuous", 3},   {"inconclusive", 3}};
  const auto json = nlohmann::json::parse(run.out, nullptr, false);
  if (json.is_discarded() || exits.at(json.at("verdict")) != run.exit)
    return "exit " + std::to_string(run.exit) + ": " + run.err + run.out;
  const std::string name = json.at("verdict");
  return name == "violated" ? name + ":" + json.at("violation").at("kind").get<std::string>()
                            : name;
}

std::string without_and_with_bug(const std::string& body, const std::string& options) {
  return verdict("#define BUG_IN 0\n" + body, options) + ", " +
         verdict("#define BUG_IN 1\n" + body, options);
}

testing::AssertionResult is_refused(const Finished& run, const Words& texts) {
  if (run.exit != 2 || !run.out.empty())
    return testing::AssertionFailure() << "exit " << run.exit << "\n" << run.err << run.out;
  for (const std::string& text : texts) {
    if (run.err.find(text) == std::string::npos)
      return testing::AssertionFailure() << "no \"" << text << "\" in: " << run.err;
  }
  return testing::AssertionSuccess();
}

testing::AssertionResult computes(const std::string& declarations, const std::string& statements,
                                  const std::string& options) {
  // The cover shows that the assertions were reached.
  const std::string body = "#define IS(a, b) fp_assert((a) == (b))\n" + declarations +
                           "\nvoid fp_main(unsigned int self) { if (self) return;\n" + statements +
                           "\nfp_cover(\"the end\"); }\n";
  const Finished run = check(body, options);
  const std::string found = verdict_of(run);
  if (found == "holds") return testing::AssertionSuccess();
  if (!found.starts_with("violated")) return testing::AssertionFailure() << found;
  const auto step = nlohmann::json::parse(run.out).at("trace").back();
  const auto last = step.contains("attached") ? step.at("attached").back() : step;
  return testing::AssertionFailure()
         << found << " at " << words_of(body, '\n').at(last.value("line", 1UL) - 1);
}

}  // namespace flushproof::test
