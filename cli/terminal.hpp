// Standard output and error, signals, and the progress line.
#pragma once

#include <string>
#include <string_view>

#include "analysis/job.hpp"

namespace flushproof::cli {

enum class Exit : std::uint8_t { fine, violated, bad_input, undecided, internal_error };

/// SIGINT stops a search, and a closed pipe is no reason to die. SIGTERM and SIGHUP stop it too,
/// and nothing more is printed.
void handle_signals();
/// Ends the process by one of those two, if it has come.
void die_if_signalled();
/// Makes another signal do what SIGINT does.
void interrupt_on(int signal);

/// Connects a job to SIGINT and to the progress line.
analysis::Hooks terminal_hooks();

void print(std::string_view text);
/// On standard error.
void print_aside(std::string_view text);
/// "flushproof: SEVERITY: MESSAGE", on standard error.
void complain(std::string_view severity, std::string_view message);

/// How the user called us, for the commands that we suggest.
std::string own_command();

}  // namespace flushproof::cli
