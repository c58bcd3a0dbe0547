#include "front/project.hpp"

#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Support/Regex.h>

#include <flushproof/core/refusal.hpp>

#include "front/kbuild/link.hpp"
#include "front/passes/passes.hpp"
#include "front/patch/commits.hpp"
#include "front/patch/outline.hpp"
#include "front/protocols.hpp"
#include "support/base64.hpp"
#include "support/inputs.hpp"

namespace flushproof::front {
namespace {

template <class Item>
std::string names_of(const std::vector<Item>& items) {
  std::string names;
  for (const Described& item : items) names += (names.empty() ? "" : ", ") + item.name;
  return names.empty() ? "none" : names;
}

bool is_plain_name(const std::string& name) {
  return !name.empty() && name.find_first_of("/\"\n") == std::string::npos;
}

/// The last thing that a target can be.
KnownBug known_bug_named(const std::string& name) {
  const std::vector<KnownBug> bugs = known_bugs();
  const auto found = std::ranges::find(bugs, name, &KnownBug::name);
  if (found != bugs.end()) return *found;
  throw Refusal("no protocol, folder or .c file is named '" + name + "'\n  built-in protocols: " +
                names_of(main_protocols()) + "\n  known bugs: " + names_of(bugs));
}

std::string makefile_value(const std::string& makefile, const std::string& name) {
  llvm::SmallVector<llvm::StringRef> groups;
  const llvm::Regex line("^" + name + " *= *([-.[:alnum:]]*)", llvm::Regex::Newline);
  return line.match(makefile, &groups) ? groups[1].str() : "";
}

}  // namespace

Project::Project(Target target, Poll poll, Say say)
    : target_(std::move(target)), workspace_(std::move(poll), std::move(say)) {
  if (!target_.name.empty() || !target_.tree) locate();
  open_tree();
  apply_patches();
}

void Project::locate() {
  const std::string name = target_.name;
  std::error_code unreadable;
  if (const auto own = is_plain_name(name) ? built_in_folder(name) : std::nullopt) {
    folder_ = *own;
    is_folder_ = true;
  } else if (fs::is_directory(name, unreadable)) {
    target_.name = folder_ = fs::canonical(name);
    is_folder_ = true;
  } else if (fs::exists(name, unreadable) || name.ends_with(".c")) {
    require_file(name, "target");
    if (!name.ends_with(".c")) throw Refusal("target " + name + ": not a .c file");
    folder_ = fs::canonical(fs::absolute(name).parent_path());
    target_.name = scenario_ = folder_ / fs::path(name).filename();
  } else {
    bug_ = known_bug_named(name);
    folder_ = built_in_folder(bug_->protocol).value_or(protocols_folder() / bug_->protocol);
    is_folder_ = true;
  }

  if (!is_folder_) {
    if (target_.scenario) {
      throw Refusal("--scenario " + *target_.scenario + ": the target is a file, not a folder");
    }
    return;
  }
  const std::string scenario = target_.scenario.value_or("scenario");
  if (!is_plain_name(scenario)) throw Refusal("--scenario " + scenario + ": not a name");
  scenario_ = folder_ / (scenario + ".c");
  require_file(scenario_, target_.scenario ? "--scenario " + scenario + ":" : "scenario");
}

void Project::open_tree() {
  if (!target_.tree) return;
  const fs::path tree = *target_.tree;
  std::error_code unreadable;
  const std::string makefile =
      fs::is_regular_file(tree / "Makefile", unreadable) ? read_text(tree / "Makefile") : "";
  const auto value = [&](const std::string& name) { return makefile_value(makefile, name); };
  if (tree.empty() || value("VERSION").empty() || value("PATCHLEVEL").empty()) {
    throw Refusal("--tree " + tree.string() +
                  ": not a Linux tree, as it has no Makefile with VERSION and PATCHLEVEL");
  }
  kernel_version_ = value("VERSION") + "." + value("PATCHLEVEL");
  if (!value("SUBLEVEL").empty()) kernel_version_ += "." + value("SUBLEVEL");
  kernel_version_ += value("EXTRAVERSION");
  target_.tree = *(tree_ = fs::canonical(tree));
  if (target_.config) {
    require_file(*target_.config, "--config");
    target_.config = fs::absolute(*target_.config);
  }
}

void Project::apply_patches() {
  if (target_.variant) {
    const std::string& name = *target_.variant;
    const fs::path file = folder_ / ((bug_ && name == "broken" ? bug_->variant : name) + ".patch");
    if (!is_plain_name(name) || !workspace_.exists(file)) {
      throw Refusal("--variant " + name +
                    ": no such variant\n  variants: " + names_of(variants_in(folder_)));
    }
    const std::string source = "--variant " + file.string();
    const Series series = read_series(workspace_, {{"", read_text(file, "--variant")}}, source);
    record(apply_series(workspace_, series.patches, folder_, source, series.patches.size(), false));
    if (tree_ && patched_.contains(folder_ / "kernel.c")) {
      throw Refusal("--variant " + name +
                    " changes kernel.c, which --tree replaces\n"
                    "  help: give a diff against the tree with --patch");
    }
  }
  if (target_.patch) apply_given_patch();
  if (target_.git) apply_commits();
  if (tree_ && !folder_.empty() && workspace_.exists(folder_ / "tree.c")) {
    workspace_.replace(folder_ / "kernel.c", "#include \"tree.c\"\n");
  }
}

std::size_t Project::patches_wanted(std::size_t count, const std::string& source) const {
  const std::size_t upto = target_.upto.value_or(target_.undo ? 0 : count);
  if (upto > count) {
    throw Refusal("--upto " + std::to_string(upto) + ": " + source + " holds only " +
                  std::to_string(count));
  }
  return upto;
}

void Project::apply_commits() {
  if (target_.variant && !tree_) throw Refusal("--git and --variant: give only one");
  Commits commits(workspace_, tree_.value_or(folder_), target_.git.value());
  const std::size_t upto = patches_wanted(commits.size(), "--git " + *target_.git);
  if (tree_) commits.require_clean_build_system();
  applied_ = commits.patches(upto);
  for (const fs::path& file : commits.check_out(upto)) patched_.insert(file);
  target_.git = commits.range();
}

void Project::apply_given_patch() {
  const std::string source = "--patch " + target_.patch.value();
  std::vector<PatchFile> files;
  if (target_.patch_base64) {
    files.push_back(patch_file_of(from_base64(*target_.patch_base64, "--patch-base64")));
  } else {
    files = patch_files_at(*target_.patch);
  }
  Series series = read_series(workspace_, std::move(files), source);
  const std::size_t upto = patches_wanted(series.patches.size(), source);
  notes_ = std::move(series.notes);
  record(apply_series(workspace_, series.patches, tree_.value_or(folder_), source, upto,
                      target_.undo));
  if (!target_.patch_base64) target_.patch = fs::absolute(*target_.patch);
}

void Project::record(std::vector<Applied> applied) {
  applied_ = std::move(applied);
  for (const Applied& patch : applied_) {
    for (const Edit& edit : patch.edits) patched_.insert(edit.path);
  }
}

std::vector<Change> Project::changes(bool swapped) {
  std::vector<Change> all;
  for (const Applied& patch : applied_) {
    Change& change = all.emplace_back(Change{patch.title, {}});
    for (const Edit& edit : patch.edits) {
      FileChange file{display_name(edit.path), edit.before, edit.after, {}};
      if (swapped) std::swap(file.before, file.after);
      file.hunks = hunks_between(workspace_, file.before, file.after);
      change.files.push_back(std::move(file));
    }
  }
  return all;
}

std::vector<Hunk> Project::diff() {
  std::vector<Hunk> all;
  for (const fs::path& path : patched_) {
    const std::string text = workspace_.read(path);
    for (Hunk& hunk : hunks_between(workspace_, fs::exists(path) ? read_text(path) : "",
                                    text == removed_file ? "" : text)) {
      hunk.file = display_name(path);
      all.push_back(std::move(hunk));
    }
  }
  return all;
}

std::optional<Defaults> Project::defaults() const {
  if (const fs::path kernel = folder_ / "kernel.c"; is_folder_ && workspace_.exists(kernel)) {
    if (const auto stray = defaults_in(workspace_.read(kernel), display_name(kernel)))
      throw Refusal(stray->where + ": a line of defaults has an effect only in the scenario");
  }
  return defaults_in(workspace_.read(scenario_), display_name(scenario_));
}

std::string Project::note(const std::string& name) const {
  const fs::path file = folder_ / name;
  if (!is_folder_ || !workspace_.exists(file)) return "";
  std::string text = workspace_.read(file);
  std::ranges::replace(text, '\n', ' ');
  return std::string(trim(text));
}

/// A folder's kernel.c shares a unit with its scenario, which thus reaches its statics. A scenario
/// that wants to define things first includes it itself.
fs::path Project::main_unit() {
  if (is_folder_ && workspace_.exists(folder_ / "tree.c") &&
      !workspace_.exists(folder_ / "kernel.c"))
    throw Refusal(target_.name + " checks only a Linux tree\n  help: give --tree DIR");
  const llvm::Regex includes_kernel("^[ \t]*#[ \t]*include[ \t]*\"(\\./)?kernel\\.c\"",
                                    llvm::Regex::Newline);
  if (!is_folder_ || !workspace_.exists(folder_ / "kernel.c") ||
      includes_kernel.match(workspace_.read(scenario_))) {
    return scenario_;
  }
  // It has the same name in every run, so that the cache can know it.
  fs::path unit = folder_ / ".unit.c";
  workspace_.replace(unit,
                     "#include \"kernel.c\"\n#include \"" + scenario_.filename().string() + "\"\n");
  return unit;
}

std::optional<Tree> Project::tree() const {
  if (!tree_) return std::nullopt;
  return Tree{*tree_,
              {scenario_, is_folder_ ? folder_ : scenario_, protocols_folder(), runtime_folder()}};
}

std::string Project::display_name(const fs::path& file) const {
  for (const fs::path& base : {tree_.value_or(folder_), folder_, runtime_folder()}) {
    if (is_within(file, base)) return file.lexically_relative(base);
  }
  return file;
}

/// An input that had no effect would make the verdict say more than was checked.
void Project::account_for_inputs(const std::set<fs::path>& read, const Flags& flags,
                                 Compiled& compiled) const {
  const std::optional<Tree> kernel = tree();
  const std::set<std::string> with_code(compiled.program.files.begin(),
                                        compiled.program.files.end());
  for (const fs::path& file : read) {
    const bool is_kernels = kernel && kernel->holds(file);
    const std::string name = display_name(file);
    const bool matters = with_code.contains(name) || patched_.contains(file) ||
                         std::ranges::count(flags.changed, name) > 0;
    if (file.filename() == ".unit.c" || file.filename() == ".defines.h" || (is_kernels && !matters))
      continue;
    compiled.sources[name] = workspace_.read(file);
    if (is_kernels) compiled.tree_files.push_back(name);
  }
  std::set<fs::path> edited;
  for (const Applied& patch : applied_) {
    for (const Edit& edit : patch.edits) edited.insert(edit.path);
  }
  const auto were_read =
      std::erase_if(edited, [&](const fs::path& file) { return read.contains(file); });
  compiled.is_patch_unread = were_read == 0 && !edited.empty();
  for (const fs::path& file : edited) {
    compiled.warnings.push_back("the patch changes " + display_name(file) +
                                ", which this check does not read");
  }
  for (const std::string& define : flags.defines) {
    const auto uses_it = [name = define.substr(0, define.find('='))](const auto& source) {
      const auto has_it = [&](const SourceLine& line) {
        return std::ranges::count(line.tokens, name) > 0;
      };
      return source.second.find(name) != std::string::npos &&
             std::ranges::any_of(outline_of(source.second), has_it);
    };
    if (std::ranges::none_of(compiled.sources, uses_it)) compiled.unused_defines.push_back(define);
  }
}

/// But for a tree's, which are thousands, and all in one folder.
std::set<fs::path> Project::own_inputs(std::set<fs::path> read, const Flags& flags) const {
  const std::optional<Tree> kernel = tree();
  std::erase_if(read, [&](const fs::path& file) {
    return (kernel && kernel->holds(file)) || !fs::exists(file);
  });
  for (const auto& file : {flags.compile_commands, target_.config}) {
    if (file) read.insert(*file);
  }
  return read;
}

Compiled Project::compile(Arch arch, Cpu cpus, const Flags& flags) {
  if (tree_ && is_folder_ && fs::exists(folder_ / "kernel.c") &&
      !workspace_.exists(folder_ / "tree.c"))
    throw Refusal("--tree " + tree_->string() + ": " + target_.name +
                  " reads nothing from a tree\n  help: give it a tree.c: see docs/trees.md");
  if (tree_ && flags.compile_commands)
    throw Refusal("--compile-commands has no effect with --tree, whose flags come from its Kbuild");
  Input input{{{main_unit(), folder_}},
              display_name(scenario_),
              arch,
              cpus,
              flags,
              [this](const fs::path& file) { return display_name(file); }};
  for (const std::string& source : flags.sources) {
    require_file(source, "--source");
    const fs::path unit = fs::absolute(source).lexically_normal();
    input.units.push_back({unit, unit.parent_path()});
  }

  Compiled compiled;
  compiled.warnings = notes_;
  Linked linked;
  if (const std::optional<Tree> kernel = tree()) {
    LinkedTree built =
        link_with_tree(workspace_, input, *kernel, {kernel->root, arch, target_.config, patched_});
    linked = std::move(built.linked);
    compiled.config = built.config;
    std::ranges::copy(built.warnings, std::back_inserter(compiled.warnings));
    for (const auto& [file, functions] : built.functions) {
      for (const std::string& function : functions) compiled.tree_functions.emplace(function, file);
    }
  } else {
    linked = compile_and_link(workspace_, input);
  }
  compiled.program = std::move(linked.program);
  compiled.levels = linked.levels;
  for (const auto& [name, replacement] : linked.replaced) {
    compiled.models[name] = replacement.by;
    if (!replacement.real.empty()) compiled.erased[name] = replacement.real;
  }
  account_for_inputs(linked.files_read, flags, compiled);
  list_inputs(own_inputs(linked.files_read, flags));
  find_escaping_locals(compiled.program);
  find_live_registers(compiled.program);
  find_loops(compiled.program);
  find_reachable_code(compiled.program, tree_.has_value());
  compiled.program.moves_tasks = compiled.program.uses(Primitive::migratable);
  if (compiled.program.has_races) find_counters(compiled.program);
  return compiled;
}

}  // namespace flushproof::front
