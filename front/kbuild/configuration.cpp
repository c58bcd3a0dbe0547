#include "front/kbuild/configuration.hpp"

#include <llvm/ADT/StringExtras.h>

#include <boost/algorithm/string/replace.hpp>
#include <flushproof/core/refusal.hpp>
#include <thread>

#include "front/clang/clang.hpp"
#include "front/kbuild/commands.hpp"
#include "front/kbuild/kconfig.hpp"
#include "front/kbuild/tree.hpp"
#include "front/protocols.hpp"

namespace flushproof::front {
namespace {

/// It is part of each key, so a change to what an entry holds must change it.
constexpr const char* entry_format = "configuration 1";

constexpr std::array offset_sources{"kernel/bounds", "arch/@/kernel/asm-offsets",
                                    "kernel/sched/rq-offsets"};

/// Thrown before make has used a value that a patch has chosen.
struct UnsafeValue {};

class Configurer {
 public:
  Configurer(Workspace& workspace, Cache& cache, const BuildRequest& request)
      : workspace_(&workspace),
        cache_(&cache),
        request_(&request),
        arch_(name(request.arch)),
        wanted_(request.config ? read_text(*request.config, "--config")
                               : read_text(runtime_folder() / "linux/config")) {
    if (!fs::is_directory(tree() / "arch" / arch_))
      throw Refusal("--tree " + tree().string() + " has no arch/" + arch_);
    if (settings_in(wanted_).empty())
      throw Refusal("--config " + request.config.value_or("").string() +
                    ": it sets no CONFIG_ option");
    std::vector<std::string> headers;
    for (const std::string& folder : {std::string("include"), "arch/" + arch_ + "/include"}) {
      for (const fs::path& file : source_files(tree(), folder)) headers.push_back(file);
    }
    header_names_ = digest_of(headers);
  }

  Configuration run() {
    Configuration found = configure({}, nullptr);
    std::vector<std::string> warnings = dropped_options(found);
    std::map<fs::path, std::string> edits;
    for (const fs::path& path : request_->patched) {
      const fs::path file = path.lexically_relative(tree());
      if (!is_kconfig_file(file) || std::ranges::count(found.entry.inputs, path) == 0) continue;
      if (expands_alike(read_text(path), workspace_->read(path))) {
        edits[file] = workspace_->read(path);
      } else {
        warnings.push_back("the change to " + file.string() +
                           " is not applied, as Kconfig could run it");
      }
    }
    try {
      const Settings unpatched = settings_of(found);
      if (!edits.empty()) found = configure(edits, &unpatched);
      for (const auto& [file, text] : edits) found.kconfigs.insert(tree() / file);
    } catch (const UnsafeValue&) {
      warnings.emplace_back("the changes to Kconfig files are not applied, as they set a string");
    }
    found.warnings = std::move(warnings);
    return found;
  }

 private:
  [[nodiscard]] const fs::path& tree() const { return request_->tree; }

  static Settings settings_of(const Configuration& found) {
    return settings_in(read_text(found.objtree() / ".config"));
  }

  /// Kconfig says nothing when it does that. Ours names options that not every tree has.
  [[nodiscard]] std::vector<std::string> dropped_options(const Configuration& found) const {
    constexpr std::size_t most_named = 8;
    if (!request_->config) return {};
    const Settings settled = settings_of(found);
    std::vector<std::string> dropped;
    for (const auto& [option, value] : settings_in(wanted_)) {
      if ((value == "y" || value == "m") && !settled.contains(option)) dropped.push_back(option);
    }
    if (dropped.empty()) return {};
    const std::string count = std::to_string(dropped.size());
    if (dropped.size() > most_named) dropped.resize(most_named), dropped.emplace_back("...");
    return {"Kconfig has turned off " + count +
            " of the options of --config: " + llvm::join(dropped, ", ")};
  }

  Configuration configure(const std::map<fs::path, std::string>& edits, const Settings* unpatched) {
    std::vector<std::string> key{
        entry_format, tree(),           arch_,        request_->config ? "given" : "ours",
        wanted_,      clang_identity(), header_names_};
    for (const std::string& folder : folders()) {
      for (const fs::path& file : source_files(tree(), folder)) {
        if (file.extension() == ".c") key.push_back(file);
      }
    }
    for (const auto& [file, text] : edits) key.insert(key.end(), {file, text});
    Configuration found{cache_->get(key, std::identity{}, [&](const fs::path& folder) {
      return build(folder, edits, unpatched);
    })};
    found.header_names = header_names_;
    for (const bool is_offsets : {false, true}) {
      std::string text = read_text(found.entry.folder / (is_offsets ? "offsets" : "commands"));
      boost::replace_all(text, "@objtree", found.objtree().string());
      boost::replace_all(text, "@tree", tree().string());
      for (const std::string_view line : split(text, '\n')) {
        const auto words = split(line, '\t');
        // A tree that was built in place has generated headers too.
        std::vector<std::string> flags{"-I" + (found.objtree() / "include").string()};
        flags.insert(flags.end(), words.begin() + 1, words.end());
        if (is_offsets) found.offsets.emplace_back(words.front(), flags);
        if (!is_offsets) found.commands.emplace(words.front(), flags);
      }
    }
    return found;
  }

  Finished make(std::vector<std::string> goals, bool must_succeed = true) {
    const std::string tools = fs::path(FLUSHPROOF_CLANG).parent_path().string() + "/";
    goals.insert(goals.begin(),
                 {"-C", view_, "O=" + objtree_.string(), "ARCH=" + arch_, "LLVM=" + tools,
                  "HOSTCFLAGS=-O0", "CONFIG_SHELL=sh",
                  // None of these bears on what the C means, and each needs tools of its own.
                  "CONFIG_OBJTOOL=", "CONFIG_RUST=", "CONFIG_DEBUG_INFO_BTF="});
    Finished finished = workspace_->run("make", goals, "/dev/null", true);
    if (finished.succeeded || !must_succeed) return finished;
    constexpr std::size_t most_shown = 2000;
    std::string& errors = finished.errors;
    boost::replace_all(errors, view_.string(), tree().string());
    throw Refusal(
        "the tree's own make " + goals.back() + " fails for " + arch_ + "\n" +
        std::string(trim(errors.substr(errors.size() - std::min(errors.size(), most_shown)))) +
        "\n  help: it needs make, flex, bison, bc and lld");
  }

  std::vector<fs::path> build(const fs::path& folder, const std::map<fs::path, std::string>& edits,
                              const Settings* unpatched) {
    workspace_->say("configuring Linux for " + arch_ + ", once");
    view_ = workspace_->scratch("linux");
    objtree_ = workspace_->scratch("objtree");
    make_view(tree(), view_, arch_, edits);
    const std::string jobs =
        "-j" + std::to_string(std::max(1U, std::thread::hardware_concurrency()));
    if (request_->config) {
      write_text(objtree_ / ".config", wanted_);
      make({jobs, "olddefconfig"});
    } else {
      write_text(objtree_ / "wanted", wanted_);
      make({jobs, "KCONFIG_ALLCONFIG=" + (objtree_ / "wanted").string(), "allnoconfig"});
    }
    if (unpatched != nullptr &&
        !adds_only_plain_values(*unpatched, settings_in(read_text(objtree_ / ".config")))) {
      throw UnsafeValue{};
    }
    make({jobs, "prepare0"});

    std::vector<std::string> goals{"-n", "-k"};
    for (const std::string& each : folders()) goals.push_back(each + "/");
    const Finished dry = make(goals, false);
    const std::string commands = commands_in(dry.output);
    if (commands.empty()) throw Refusal("the tree's Kbuild would compile nothing\n" + dry.errors);
    write_text(folder / "commands", commands);
    write_text(folder / "offsets", offset_commands());
    for (const std::string& kept :
         {std::string(".config"), std::string("include"), "arch/" + arch_ + "/include"}) {
      if (!fs::exists(objtree_ / kept)) continue;
      fs::create_directories((folder / "objtree" / kept).parent_path());
      fs::copy(objtree_ / kept, folder / "objtree" / kept, fs::copy_options::recursive);
    }
    fs::remove_all(folder / "objtree/include/config");
    return inputs();
  }

  /// Those whose files may be linked.
  [[nodiscard]] std::vector<std::string> folders() const {
    return {"mm", "lib", "kernel", "init", "arch/" + arch_};
  }

  [[nodiscard]] std::string commands_in(const std::string& output) const {
    std::string lines;
    for (const std::string_view line : split(output, '\n')) {
      if (const auto command = command_in(line, view_))
        lines += command->source + "\t" + llvm::join(command->flags, "\t") + "\n";
    }
    return lines;
  }

  [[nodiscard]] std::string offset_commands() const {
    std::string lines;
    for (const char* pattern : offset_sources) {
      const fs::path source = boost::replace_all_copy(std::string(pattern), "@", arch_);
      const fs::path record =
          objtree_ / source.parent_path() / ("." + source.filename().string() + ".s.cmd");
      if (fs::exists(record)) lines += commands_in(read_text(record));
    }
    return lines;
  }

  /// All that make may have read. The headers that hold offsets are kept up to date apart.
  [[nodiscard]] std::vector<fs::path> inputs() const {
    std::set<fs::path> files{"Makefile", "Kbuild", "kernel/time/timeconst.bc"};
    const std::string kconfigs = read_text(objtree_ / "include/config/auto.conf.cmd");
    for (const std::string_view line : split(kconfigs, '\n')) {
      if (line.starts_with('\t')) files.emplace(trim(line.substr(0, line.find('\\'))));
    }
    std::vector<std::string> all = folders();
    all.insert(all.end(), {"scripts", "include"});
    for (const std::string& folder : all) {
      for (const fs::path& file : source_files(tree(), folder)) {
        // Scripts make headers from x86's features, and from the tables of system calls.
        if (is_build_file(file) || file.extension() == ".tbl" || file.filename() == "cpufeatures.h")
          files.insert(file);
      }
    }
    std::vector<fs::path> absolute;
    absolute.reserve(files.size());
    for (const fs::path& file : files) absolute.push_back((tree() / file).lexically_normal());
    return absolute;
  }

  Workspace* workspace_;
  Cache* cache_;
  const BuildRequest* request_;
  std::string arch_;
  std::string wanted_;
  std::string header_names_;
  fs::path view_;
  fs::path objtree_;
};

}  // namespace

Configuration configure(Workspace& workspace, Cache& cache, const BuildRequest& request) {
  return Configurer(workspace, cache, request).run();
}

}  // namespace flushproof::front
