#pragma once

#include "cli/parse.hpp"
#include "cli/terminal.hpp"
#include "report/result.hpp"

namespace flushproof::cli {

report::TextStyle style_of(const Given& given);

Exit main_job(const Invocation& invocation);
Exit list();
Exit manual();
Exit completion();
Exit check(const Invocation& invocation);
Exit assumptions(const Invocation& invocation);
Exit mutate(const Invocation& invocation);
Exit review(const Invocation& invocation);
Exit replay(const Invocation& invocation);
Exit batch(const Invocation& invocation);
Exit litmus(const Invocation& invocation);

}  // namespace flushproof::cli
