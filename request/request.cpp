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
  append(base.flags.defines, top.flags.defines);
  append(base.flags.wanted, top.flags.wanted);
  append(base.flags.changed, top.flags.changed);
  append(base.assumptions, top.assumptions);
  if (top.cpus || top.cores) std::tie(base.cpus, base.cores) = std::tie(top.cpus, top.cores);
  replace(&Options::arch, &Options::memory, &Options::engine, &Options::seed, &Options::runs,
          &Options::unwind, &Options::rounds, &Options::strategy, &Options::smt2, &Options::jobs,
          &Options::timeout, &Options::max_memory, &Options::expect, &Options::race);
  base.reduce = base.reduce && top.reduce;
  return base;
}

Options with_paths_from(const std::filesystem::path& folder, Options options) {
  for (auto* paths : {&options.flags.sources, &options.flags.include_dirs}) {
    for (std::string& path : *paths) path = folder / path;
  }
  return options;
}

std::string patch_name(const Target& target) {
  const std::filesystem::path path = target.patch.value_or("");
  return path == "-" ? "standard input" : path.filename().string();
}

}  // namespace flushproof
