// The flushproof binary, run as a user would.
#pragma once

#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "tests/support/process.hpp"

namespace flushproof::test {

Finished flushproof(const Words& arguments, const Launch& launch = {});

/// `check --memory sc --json` with these arguments.
Finished check_target(const Words& arguments, const Launch& launch = {});

/// Checks `body`, which begins at line 1 of a test.c that includes <flushproof.h>.
Finished check(const std::string& body, const std::string& options = "");

/// The verdict, with ":KIND" after it for a violation. Anything amiss, such as an exit code that
/// does not go with the verdict, gives a text that says so.
std::string verdict_of(const Finished& run);

inline std::string verdict(const std::string& body, const std::string& options = "") {
  return verdict_of(check(body, options));
}

/// What `body` gives with BUG_IN as 0, and with BUG_IN as 1: "holds, violated:KIND" for a planted
/// bug.
std::string without_and_with_bug(const std::string& body, const std::string& options = "");

/// Exit 2, nothing on standard output, and each of `texts` on standard error.
testing::AssertionResult is_refused(const Finished& run, const Words& texts);

/// One CPU runs `statements`, in which IS(a, b) asserts a == b.
testing::AssertionResult computes(const std::string& declarations, const std::string& statements,
                                  const std::string& options = "--cpus 1");

}  // namespace flushproof::test
