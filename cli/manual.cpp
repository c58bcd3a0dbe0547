// The man page and bash's completion, both made from the tables that the parser is.
#include <fmt/format.h>

#include "cli/commands.hpp"
#include "front/protocols.hpp"

namespace flushproof::cli {
namespace {

std::vector<OptionInfo> options_of(const CommandInfo& command) {
  std::vector<OptionInfo> options;
  std::ranges::copy_if(option_table, std::back_inserter(options), [&](const OptionInfo& option) {
    return option.role != Role::stored && command.takes(option);
  });
  return options;
}

std::string option_names(const CommandInfo& command) {
  std::string names;
  for (const OptionInfo& option : options_of(command)) names += fmt::format("{} ", option.name);
  return names + "--help";
}

std::string roff(std::string_view text) {
  std::string safe = "\\&";
  for (const char c : text) {
    if (c == '\\' || c == '-') safe += '\\';
    safe += c == '\\' ? 'e' : c;
    if (c == '\n') safe += "\\&";
  }
  return safe;
}

std::string options_section() {
  std::string page;
  std::string_view group;
  for (const OptionInfo& option : option_table) {
    if (option.role == Role::stored) continue;
    if (std::exchange(group, option.group) != option.group)
      page += fmt::format(".SS {}\n", option.group);
    std::vector<std::string> takers;
    if (program_info().takes(option)) takers.emplace_back("no command");
    for (const CommandInfo& command : commands()) {
      if (command.takes(option)) takers.push_back(command.name);
    }
    page += fmt::format(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}\n.br\nWith: {}.\n", roff(option.name),
                        roff(option.value), roff(option.help), fmt::join(takers, ", "));
  }
  return page;
}

template <class Rows>
std::string names_in(const Rows& rows) {
  std::string names;
  for (const auto& row : rows) names += fmt::format("{} ", row.name);
  return names;
}

/// What may follow the option, as the arguments of bash's compgen.
std::string values_of(const OptionInfo& option) {
  const auto words = [](const std::string& names) { return "-W '" + names + "'"; };
  if (names_path(option)) return option.value == "DIR" ? "-d" : "-f";
  if (option.name == "--arch") return words(names_in(architectures));
  if (option.name == "--memory") return words(fmt::to_string(fmt::join(memory_model_names, " ")));
  if (option.name == "--engine") return words(fmt::to_string(fmt::join(engine_names, " ")));
  if (option.name == "--strategy") return words(fmt::to_string(fmt::join(strategy_names, " ")));
  if (option.name == "--expect") return words(fmt::to_string(fmt::join(verdict_names, " ")));
  if (option.name == "--assume" || option.name == "--deny")
    return words(names_in(known_assumptions) + "cnp");
  return option.name == "--variant" ? R"(-W "$variants")" : "-W ''";
}

}  // namespace

Exit manual() {
  const CommandInfo program = program_info();
  std::string listed;
  for (const CommandInfo& command : commands()) {
    listed += fmt::format(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}\n", command.name, roff(command.operand),
                          roff(command.help));
    if (!command.operand.empty())
      listed += fmt::format(".br\n{}: {}\n", roff(command.operand), roff(command.operand_help));
    if (!command.footer.empty()) listed += fmt::format(".br\n{}\n", roff(command.footer));
  }
  print(fmt::format(R"(.TH FLUSHPROOF 1 "" "flushproof {}"
.SH NAME
flushproof \- check TLB and instruction\-cache shootdowns in kernel code
.SH SYNOPSIS
\fBflushproof\fR [\fICOMMAND\fR] [\fIOPTION\fR]...
.SH DESCRIPTION
{}
.SH COMMANDS
{}.SH OPTIONS
{}.SH EXAMPLES
.nf
{}
.fi
.SH SEE ALSO
The manual, from README.md on, in share/doc/flushproof.
)",
                    FLUSHPROOF_VERSION, roff(program.help), listed, options_section(),
                    roff(program.footer.substr(program.footer.find('\n') + 1))));
  return Exit::fine;
}

Exit completion() {
  std::string by_word;
  for (const CommandInfo& command : commands()) {
    const bool has_target = command.operand == "TARGET";
    by_word += fmt::format("      {}) options='{}' operands=({}{}) ;;\n", command.name,
                           option_names(command), command.operand.empty() ? "-W ''" : "-f",
                           has_target ? R"( -W "$protocols")" : "");
  }
  for (const front::Protocol& protocol : front::built_in_protocols())
    by_word +=
        fmt::format("      {}) variants='{}' ;;\n", protocol.name, names_in(protocol.variants));
  std::string by_option;
  for (const OptionInfo& option : option_table) {
    if (!option.value.empty() && option.role != Role::stored)
      by_option += fmt::format("    {}) operands=({}) ;;\n", option.name, values_of(option));
  }
  print(fmt::format(R"(# shellcheck shell=bash
_flushproof() {{
  local word options='{} --version' variants=broken
  local protocols='{}{}'
  local operands=(-W '{}')
  for word in "${{COMP_WORDS[@]:1:COMP_CWORD-1}}"; do
    case $word in
{}    esac
  done
  [[ ${{COMP_WORDS[COMP_CWORD]}} == -* ]] && operands=(-W "$options")
  case ${{COMP_WORDS[COMP_CWORD - 1]}} in
{}  esac
  mapfile -t COMPREPLY < <(compgen "${{operands[@]}}" -- "${{COMP_WORDS[COMP_CWORD]}}")
}}
complete -o filenames -F _flushproof flushproof
)",
                    option_names(program_info()), names_in(front::built_in_protocols()),
                    names_in(front::known_bugs()), names_in(commands()), by_word, by_option));
  return Exit::fine;
}

}  // namespace flushproof::cli
