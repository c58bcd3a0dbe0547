#include "request/request.hpp"

namespace flushproof {

std::vector<Assumption> AssumptionSetting::assumptions() const {
  if (which) return {*which};
  return {Assumption::smt_shared_tlb, Assumption::smt_shared_hits};
}

Condition Options::assumed() const {
  Condition values;
  for (const AssumptionSetting& setting : assumptions) {
    for (const Assumption assumption : setting.assumptions()) values[assumption] = setting.value;
  }
  return values;
}

Options overlay(Options base, const Options& top) {
  const auto append = [](auto& list, const auto& more) {
    list.insert(list.end(), more.begin(), more.end());
  };
  const auto replace = [&](auto... fields) {
    ((base.*fields = top.*fields ? top.*fields : base.*fields), ...);
  };
  append(base.flags.sources, top.flags.sources);
  append(base.flags.include_dirs, top.flags.include_dirs);
  if (top.flags.compile_commands) base.flags.compile_commands = top.flags.compile_commands;
  append(base.flags.defines, top.flags.defines);
  append(base.flags.wanted, top.flags.wanted);
  append(base.flags.changed, top.flags.changed);
  append(base.assumptions, top.assumptions);
  if (top.cpus || top.cores) std::tie(base.cpus, base.cores) = std::tie(top.cpus, top.cores);
  replace(&Options::arch, &Options::memory, &Options::engine, &Options::seed, &Options::runs,
          &Options::unwind, &Options::rounds, &Options::strategy, &Options::smt2, &Options::jobs,
          &Options::timeout, &Options::max_memory, &Options::expect, &Options::race,
          &Options::finding);
  base.reduce = base.reduce && top.reduce;
  base.flags.is_for_review = top.flags.is_for_review;
  return base;
}

Options with_paths_from(const std::filesystem::path& folder, Options options) {
  for (auto* paths : {&options.flags.sources, &options.flags.include_dirs}) {
    for (std::string& path : *paths) path = folder / path;
  }
  if (auto& path = options.flags.compile_commands) path = folder / *path;
  return options;
}

Request without_local_paths(Request request) {
  namespace fs = std::filesystem;
  const auto shorten = [](std::string& path, bool is_tree) {
    fs::path whole = fs::absolute(path).lexically_normal();
    if (!whole.has_filename()) whole = whole.parent_path();
    const fs::path near = whole.lexically_relative(fs::current_path());
    const bool is_near = *near.begin() != ".." && fs::current_path() != whole.root_path();
    if (is_near && fs::path(path).is_relative() && path.find("..") == std::string::npos) return;
    path = is_tree ? "." : whole.filename();
    if (is_near) path = near;
  };
  Target& target = request.target;
  if (target.tree) shorten(*target.tree, true);
  if (target.patch_base64) target.patch.emplace(1, '-');
  if (target.name.find('/') != std::string::npos) shorten(target.name, false);
  for (std::optional<std::string>* path : {&target.patch, &target.config}) {
    if (*path && **path != "-") shorten(**path, false);
  }
  for (auto* paths : {&request.options.flags.sources, &request.options.flags.include_dirs}) {
    for (std::string& path : *paths) shorten(path, false);
  }
  if (auto& path = request.options.flags.compile_commands) shorten(*path, false);
  return request;
}

std::string patch_name(const Target& target) {
  if (target.git) return *target.git == uncommitted ? "the uncommitted changes" : *target.git;
  std::filesystem::path path = target.patch.value_or("");
  if (!path.has_filename()) path = path.parent_path();
  return path == "-" ? "standard input" : path.filename().string();
}

}  // namespace flushproof
