// Every option, once: the parser, --help and the stored arguments all come from here.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace flushproof {

enum class Role : std::uint8_t {
  /// Picks the files, so a scenario's line of defaults can't have it.
  target,
  /// Likewise, but `review` goes through the series itself.
  position,
  /// For `review` only.
  direction,
  setting,
  /// Has no bearing on a trace. `replay` takes these.
  reporting,
  /// Names a file to write, which only the command line of `check` or `review` may.
  output,
  /// Stands in the arguments of a stored result, and in no command that we print.
  stored,
  /// For `check` only.
  findings,
  /// For `batch` only.
  batch,
};

struct OptionInfo {
  std::string_view group;
  std::string_view name;
  /// Empty for a flag.
  std::string_view value;
  Role role;
  std::string_view help;
};

constexpr bool names_path(const OptionInfo& info) {
  return info.value.starts_with("FILE") || info.value == "DIR" || info.value.ends_with(".json");
}

// clang-format off
inline constexpr std::array option_table{
  OptionInfo{"Code", "--variant", "NAME", Role::target, "apply the protocol's NAME.patch"},
  OptionInfo{"Code", "--tree", "DIR", Role::target, "read this Linux tree in place of kernel.c"},
  OptionInfo{"Code", "--config", "FILE", Role::target, "the tree's .config (default: a small one of ours)"},
  OptionInfo{"Code", "--patch", "FILE", Role::target, "apply a diff, mail, mbox or folder to a copy (-: stdin)"},
  OptionInfo{"Code", "--git", "RANGE", Role::target, "take these commits instead (.: what is uncommitted)"},
  OptionInfo{"Code", "--upto", "N", Role::position, "stop after patch N of the series"},
  OptionInfo{"Code", "--undo", "", Role::position, "take out a patch that is already applied"},
  OptionInfo{"Code", "--reverse", "", Role::direction, "swap before and after"},
  OptionInfo{"", "--patch-base64", "TEXT", Role::stored, "what was read from a pipe"},
  OptionInfo{"Code", "--scenario", "NAME", Role::target, "use NAME.c in place of scenario.c"},
  OptionInfo{"Code", "--source", "FILE.c", Role::setting, "add a source file (repeatable)"},
  OptionInfo{"Code", "--compile-commands", "FILE", Role::setting, "take a project's own flags from its compile_commands.json"},
  OptionInfo{"Code", "-I", "DIR", Role::setting, "add a folder of headers (repeatable)"},
  OptionInfo{"Code", "-D", "NAME=VALUE", Role::setting, "define a macro (repeatable)"},
  OptionInfo{"Machine", "--arch", "ARCH", Role::setting, "riscv, x86 or arm64"},
  OptionInfo{"Machine", "--memory", "MODEL", Role::setting, "sc, tso or weak (default: the architecture's)"},
  OptionInfo{"Machine", "--cpus", "N", Role::setting, "CPUs, each on a core of its own"},
  OptionInfo{"Machine", "--cores", "2,2,1", Role::setting, "threads per core"},
  OptionInfo{"Machine", "--assume", "NAME", Role::setting, "turn on a hardware assumption: see `list`"},
  OptionInfo{"Machine", "--deny", "NAME", Role::setting, "turn one off"},
  OptionInfo{"Search", "--race", "NAME", Role::setting, "only this race, or those with these parts"},
  OptionInfo{"Search", "--engine", "ENGINE", Role::setting, "exhaustive (the default), random or z3"},
  OptionInfo{"Search", "--seed", "N", Role::setting, "of the random runs (default 1)"},
  OptionInfo{"Search", "--runs", "N", Role::setting, "how many random runs (default 50000)"},
  OptionInfo{"Search", "--unwind", "N", Role::setting, "bound fp_repeat() loops (z3: default 2)"},
  OptionInfo{"Search", "--rounds", "N", Role::setting, "z3: at most N turns per CPU and handler"},
  OptionInfo{"Search", "--strategy", "auto|explicit|diagram", Role::setting, "how the exhaustive engine keeps states"},
  OptionInfo{"Search", "--no-reduce", "", Role::setting, "take every interleaving, fusing no steps"},
  OptionInfo{"Search", "--jobs", "N", Role::reporting, "most threads to use (default: all cores)"},
  OptionInfo{"Search", "--timeout", "SECONDS", Role::reporting, "then stop, as inconclusive"},
  OptionInfo{"Search", "--max-memory", "MIB", Role::reporting, "likewise (default: half the machine's)"},
  OptionInfo{"Output", "--finding", "ID", Role::findings, "show that finding in place of the first"},
  OptionInfo{"Output", "--all-findings", "", Role::findings, "list them all, however long that takes"},
  OptionInfo{"Output", "--baseline", "RESULT.json", Role::findings, "exit 0 if it has every finding"},
  OptionInfo{"Output", "--expect", "VERDICT[:KIND]", Role::reporting, "exit 0 if so, else 1"},
  OptionInfo{"Output", "--full-trace", "", Role::reporting, "fold no steps"},
  OptionInfo{"Output", "--verbose", "", Role::reporting, "also list the files read, the stand-ins and what did not run"},
  OptionInfo{"Output", "--smt2", "FILE", Role::output, "z3: write the query to FILE"},
  OptionInfo{"Output", "--html", "FILE", Role::output, "also write the result as a page"},
  OptionInfo{"Output", "--json", "", Role::reporting, "print one JSON object"},
  OptionInfo{"Output", "--junit", "FILE", Role::batch, "also write the results as JUnit XML"},
  OptionInfo{"Output", "--resume", "FILE", Role::batch, "keep results in FILE until all are in, and go on from it"},
};
// clang-format on

}  // namespace flushproof
