// Tables of two-CPU races, each with the machines on which its outcome is possible.
#pragma once

#include <algorithm>
#include <set>

#include "tests/support/command.hpp"

namespace flushproof::test {

/// A bit per machine. `ztso` is RISC-V under `tso`; the architectures have their own model.
namespace on {
inline constexpr unsigned none = 0;
inline constexpr unsigned riscv = 1;
inline constexpr unsigned arm64 = 2;
inline constexpr unsigned x86 = 4;
inline constexpr unsigned ztso = 8;
inline constexpr unsigned sc = 16;
inline constexpr unsigned weak = riscv | arm64;
inline constexpr unsigned buffered = weak | x86 | ztso;
inline constexpr unsigned all = buffered | sc;
}  // namespace on

/// The code may use the variables x, y and z, and the ghosts a, b and c, which all start as 0.
struct Race {
  std::string first;
  std::string second;
  std::string outcome;
  unsigned possible = on::none;
};

/// Store buffering: each CPU misses the other's store.
inline Race both_miss(const std::string& between, unsigned possible) {
  return {"x = 1; " + between + "; a = y;", "y = 1; smp_mb(); b = x;", "!a && !b", possible};
}

/// Message passing: the reader sees the flag y, and misses the data x.
inline Race flag_overtakes(const std::string& set_flag, unsigned possible) {
  return {"x = 1; " + set_flag + ";", "a = y; smp_mb(); b = x;", "a && !b", possible};
}

/// The same, when the writer is right.
inline Race data_is_stale(const std::string& read_flag, unsigned possible) {
  return {"x = 1; smp_mb(); y = 1;", read_flag + "; b = x;", "a && !b", possible};
}

/// Compiling costs more than searching, so one scenario holds them all, with two covers each.
inline std::string scenario_of(const std::string& declarations, const std::vector<Race>& races) {
  std::string main = "void fp_main(unsigned cpu) { switch (which) {\n";
  std::string final = "void fp_final(void) { switch (which) {\n";
  for (std::size_t i = 0; i < races.size(); ++i) {
    const std::string n = std::to_string(i);
    main += "case " + n + ": if (!cpu) { " + races[i].first + " } else { " + races[i].second +
            " } break;\n";
    final += "case " + n + ": fp_cover(\"ends ";
    final += n + "\");\nif (" + races[i].outcome + ") fp_cover(\"shows ";
    final += n + "\"); break;\n";
  }
  return "unsigned long x, y, z; FP_GHOST unsigned long a, b, c, which;\n" + declarations +
         "\nvoid fp_setup(void) { which = fp_choose(" + std::to_string(races.size()) + "); }\n" +
         main + "} }\n" + final + "} }\n";
}

inline void expect_races(const std::string& declarations, const std::vector<Race>& races,
                         unsigned machines = on::all, const std::string& options = "") {
  Folder folder;
  const std::string file =
      folder.write("races.c", "#include <flushproof.h>\n" + scenario_of(declarations, races));
  for (const auto& [machine, flags] : {std::pair{on::riscv, "--arch riscv "},
                                       {on::arm64, "--arch arm64 "},
                                       {on::x86, "--arch x86 "},
                                       {on::ztso, "--memory tso "},
                                       {on::sc, "--memory sc "}}) {
    if ((machines & machine) == 0) continue;
    SCOPED_TRACE(flags + options);
    const Finished run = flushproof(Words{"check", "--json", file} + words_of(flags + options));
    const std::string found = verdict_of(run);
    ASSERT_TRUE(found == "holds" || found == "vacuous") << found;
    std::set<std::string> hit;
    const auto json = nlohmann::json::parse(run.out);
    for (const auto& cover : json.at("covers")) {
      if (cover.at("hits") > 0) hit.insert(cover.at("name").get<std::string>());
    }
    for (std::size_t i = 0; i < races.size(); ++i) {
      SCOPED_TRACE(races[i].first + "  ||  " + races[i].second + "  =>  " + races[i].outcome);
      EXPECT_TRUE(hit.contains("ends " + std::to_string(i)));
      EXPECT_EQ(hit.contains("shows " + std::to_string(i)), (races[i].possible & machine) != 0);
    }
  }
}

/// The violation must also come back when its JSON is replayed, with each of `moves` in the trace.
inline void expect_replay(const std::string& body, const std::string& options,
                          const std::string& expected, const Words& moves) {
  SCOPED_TRACE(options);
  Folder folder;
  const Finished run = check_target(
      Words{folder.write("test.c", "#include <flushproof.h>\n" + body)} + words_of(options));
  ASSERT_EQ(verdict_of(run), expected);
  const auto trace = nlohmann::json::parse(run.out).at("trace");
  for (const std::string& move : moves) {
    EXPECT_TRUE(std::ranges::any_of(trace, [&](const auto& step) {
      return step.at("move") == move;
    })) << move;
  }
  const Finished again = flushproof({"replay", folder.write("result.json", run.out), "--json"});
  ASSERT_EQ(verdict_of(again), expected);
  EXPECT_EQ(nlohmann::json::parse(again.out).at("trace"), trace);
}

}  // namespace flushproof::test
