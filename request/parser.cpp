#include "request/parser.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <flushproof/core/refusal.hpp>

namespace flushproof {
namespace {

CLI::callback_t storing_in(std::vector<std::string>& words) {
  return [&words](const CLI::results_t& values) {
    words = values;
    return true;
  };
}

void add_options(CLI::App& app, Given& given, OptionFilter takes) {
  for (const OptionInfo& info : option_table) {
    if (!takes(info)) continue;
    const std::string name(info.name);
    const std::string help(info.help);
    const auto store = [&given, name](const CLI::results_t& values) {
      given[name] = values;
      return true;
    };
    CLI::Option* option =
        info.value.empty()
            ? app.add_flag_callback(
                  name, [store] { store({""}); }, help)
            : app.add_option(name, store, help)->type_name(std::string(info.value))->take_all();
    option->group(std::string(info.group));
  }
}

void add_command(CLI::App& app, const CommandInfo& info, CommandLine& line) {
  CLI::App* command = app.add_subcommand(info.name, info.help);
  if (!info.footer.empty()) command->footer(info.footer);
  if (!info.operand.empty()) {
    CLI::Option* operand =
        command->add_option(info.operand, storing_in(line.operands), info.operand_help);
    if (info.has_many_operands) operand->expected(1, -1)->allow_extra_args();
  }
  add_options(*command, line.given, info.takes);
}

}  // namespace

struct CommandLineParser::Impl {
  CommandLine line;
  CLI::App program;
};

CommandLineParser::CommandLineParser(const CommandInfo& program, const std::string& version,
                                     std::span<const CommandInfo> commands)
    : impl_(std::make_shared<Impl>()) {
  CLI::App& app = impl_->program;
  app.name(program.name)->description(program.help)->footer(program.footer);
  app.set_version_flag("--version", program.name + " " + version);
  app.require_subcommand(0, 1);
  for (const CommandInfo& command : commands) add_command(app, command, impl_->line);
  add_options(app, impl_->line.given, program.takes);
}

CommandLine CommandLineParser::parse(const std::vector<std::string>& arguments) {
  CLI::App& app = impl_->program;
  CommandLine& line = impl_->line = {};
  try {
    app.parse(std::vector<std::string>(arguments.rbegin(), arguments.rend()));
  } catch (const CLI::CallForHelp&) {
    return {.text = app.help()};
  } catch (const CLI::CallForVersion& asked) {
    return {.text = std::string(asked.what()) + "\n"};
  } catch (const CLI::Error& error) {
    throw Refusal(std::string(error.what()) + "\n  help: see --help");
  }
  for (const CLI::App* command : app.get_subcommands()) line.command = command->get_name();
  return line;
}

Given parse_options(const std::string& line, OptionFilter takes) {
  Given given;
  CLI::App app;
  app.set_help_flag();
  add_options(app, given, takes);
  try {
    app.parse(line);
  } catch (const CLI::Error& error) {
    throw Refusal(error.what());
  }
  return given;
}

}  // namespace flushproof
