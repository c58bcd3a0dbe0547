// The litmus command: what files mean, and which are refused.
#include "tests/commands/litmus.hpp"

namespace flushproof::test {
namespace {

std::string observed(const std::string& initial, const Words& threads, const std::string& condition,
                     const std::string& options = "--memory sc") {
  return observation_of(run_litmus(litmus_text(initial, threads, "exists " + condition), options));
}

/// Whether `code` leaves exactly `value` in a0. It begins with a1 = -8, a2 = 3 and a3 = &x.
testing::AssertionResult leaves(const std::string& code, const std::string& value) {
  const std::string found =
      observed("int64_t 0:a0; 0:a1=-8; 0:a2=3; 0:a3=x; uint64_t x=0x1122334485868788;", {code},
               "0:a0=" + value);
  return testing::AssertionResult(found == "Always") << code << ": " << found;
}

/// P1 may or may not see P0's store, so 1:t0 ends as 0 or 1.
std::string race_ending(const std::string& end) {
  return litmus_text("0:a0=x; 0:t0=1; 1:a0=x;", {"sw t0,0(a0)", "lw t0,0(a0)"}, end);
}

std::string race_observed(const std::string& end) {
  return observation_of(run_litmus(race_ending(end)));
}

/// P0 stores 1 to x and then y, and P1 loads y into t1 and then x into t2. Can t2 be the older?
std::string message_passing(const std::string& writer, const std::string& reader) {
  return observed("0:a0=x; 0:a1=y; 0:t0=1; 1:a0=x; 1:a1=y;", {writer, reader}, "1:t1=1 /\\ 1:t2=0",
                  "--memory weak");
}

std::string writer_with(const std::string& fence) { return "sw t0,(a0);" + fence + ";sw t0,(a1)"; }
std::string reader_with(const std::string& fence) { return "lw t1,(a1);" + fence + ";lw t2,(a0)"; }

/// Each thread stores, runs `between`, and loads what the other stored. Can both miss?
std::string store_buffering(const std::string& between) {
  const std::string code = "li t0,1;sw t0,(a0);" + between + ";lw t1,(a1)";
  return observed("0:a0=x; 0:a1=y; 0:a2=p; 1:a0=y; 1:a1=x; 1:a2=q;", {code, code},
                  "0:t1=0 /\\ 1:t1=0", "--memory weak");
}

testing::AssertionResult refuses_code(const std::string& code, const std::string& cause) {
  return is_refused(run_litmus(litmus_text("0:a0=x;", {"nop;" + code}, "exists x=0")),
                    {"t.litmus:5: ", cause});
}

testing::AssertionResult refuses_state(const std::string& initial, const std::string& cause) {
  return is_refused(run_litmus(litmus_text(initial, {"nop"}, "exists true")),
                    {"t.litmus:2: ", cause});
}

TEST(Litmus, TheExamplesTellTheMemoryModelsApartAndWeakIsTheDefault) {
  const auto examples = [](const Words& options) {
    return flushproof(Words{"litmus", "shootdown-race.litmus", "shootdown-fenced.litmus",
                            "early-link.litmus"} +
                          options,
                      {.folder = FLUSHPROOF_EXAMPLES "/litmus"})
        .out;
  };
  const auto report = [](const std::string& race, const std::string& link) {
    return "Observation shootdown-race " + race +
           "\nObservation shootdown-fenced Never\nObservation early-link " + link + "\n";
  };
  EXPECT_EQ(examples({"--memory", "sc"}), report("Never", "Never"));
  EXPECT_EQ(examples({"--memory", "tso"}), report("Sometimes", "Never"));
  EXPECT_EQ(examples({}), report("Sometimes", "Sometimes"));
  EXPECT_EQ(examples({"--no-reduce"}), report("Sometimes", "Sometimes"));
}

TEST(Litmus, TheQuantifierHasNoBearingOnTheObservation) {
  for (const std::string quantifier : {"exists ", "~exists ", "forall "}) {
    EXPECT_EQ(race_observed(quantifier + "1:t0=2"), "Never");
    EXPECT_EQ(race_observed(quantifier + "1:t0=1"), "Sometimes");
    EXPECT_EQ(race_observed(quantifier + "x=1"), "Always");
  }
}

TEST(Litmus, ConnectivesBindAsInHerd7) {
  EXPECT_EQ(race_observed("exists true \\/ true /\\ false"), "Always");
  EXPECT_EQ(race_observed("exists (true \\/ true) /\\ false"), "Never");
  EXPECT_EQ(race_observed("exists false /\\ true => true"), "Never");
  EXPECT_EQ(race_observed("exists false => false => false"), "Always");
  EXPECT_EQ(race_observed("exists true => false"), "Never");
  EXPECT_EQ(race_observed("exists not false /\\ false"), "Never");
  EXPECT_EQ(race_observed("exists ~ ~ [x]==1 /\\ P1:x5!=2 /\\ x<>0"), "Always");
  EXPECT_EQ(race_observed("exists 0:t0=1:t0"), "Sometimes");
  EXPECT_EQ(race_observed("exists 0:a0=1:a0"), "Always");
}

TEST(Litmus, AFilterDropsRunsAndLocationsChangeNothing) {
  EXPECT_EQ(race_observed("locations [x; 1:t0; y*;] exists 1:t0=1"), "Sometimes");
  EXPECT_EQ(race_observed("filter 1:t0!=0 exists 1:t0=1"), "Always");
  const Finished empty = run_litmus(race_ending("filter 1:t0=2 forall true"));
  EXPECT_EQ(observation_of(empty), "Never");
  EXPECT_NE(empty.err.find("warning"), std::string::npos);
}

TEST(Litmus, ValuesAreComparedAtTheWidthOfTheirType) {
  const Words code{"li t0,0x1ffffffff"};
  EXPECT_EQ(observed("", code, "0:t0=-1"), "Always");
  EXPECT_EQ(observed("uint64_t 0:t0;", code, "0:t0=-1"), "Never");
  EXPECT_EQ(observed("uint8_t x=255; int8_t y=-1;", code, "x=-1 /\\ y=255"), "Always");
}

TEST(Litmus, PointersLiveInMemoryAtEitherWidth) {
  EXPECT_EQ(observed("int z=5; int *p=&z; 0:a0=p; 0:a1=y;", {"ld t0,(a0);lw t1,(t0);sd a1,(a0)"},
                     "0:t1=5 /\\ 0:t0=z /\\ p=y /\\ p!=z"),
            "Always");
  EXPECT_EQ(observed("z=5; p=z; 0:a0=p;", {"lw t0,(a0);lw t1,(t0)"}, "0:t1=5 /\\ p!=0"), "Always");
  EXPECT_EQ(observed("z=-5; p=z; 0:a0=p;", {"ld t0,(a0);ld t1,(t0)"}, "0:t1=-5"), "Always");
}

TEST(Litmus, AbiNamesAreTheNumberedRegisters) {
  const Words names = words_of(
      "zero ra sp gp tp t0 t1 t2 fp s1 a0 a1 a2 a3 a4 a5 a6 a7 s2 s3 s4 s5 s6 s7 s8 s9 s10 s11 "
      "t3 t4 t5 t6");
  std::string initial;
  std::string condition = "0:s0=8";
  for (std::size_t i = 0; i < names.size(); ++i) {
    initial += "0:x" + std::to_string(i) + "=" + std::to_string(i) + ";";
    condition += " /\\ 0:" + names[i] + "=" + std::to_string(i);
  }
  EXPECT_EQ(observed(initial, {"li x0,9"}, condition), "Always");
}

TEST(Litmus, ArithmeticIsRv64s) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"add a0,a1,a2", "-5"},
      {"sub a0,a2,a1", "11"},
      {"and a0,a1,a1", "-8"},
      {"or a0,a2,a2", "3"},
      {"xor a0,a1,a1", "0"},
      {"sll a0,a1,a2", "-64"},
      {"srl a0,a1,a2", "0x1fffffffffffffff"},
      {"sra a0,a1,a2", "-1"},
      {"slt a0,a1,a2", "1"},
      {"sltu a0,a1,a2", "0"},
      {"mul a0,a1,a2", "-24"},
      {"srlw a0,a1,a2", "0x1fffffff"},
      {"sraw a0,a1,a2", "-1"},
      {"sllw a0,a2,a1", "0x3000000"},
      {"slliw a0,a2,30", "-0x40000000"},
      {"addiw a0,a2,0x7fffffff", "-0x7ffffffe"},
      {"andi a0,a1,12", "8"},
      {"xori a0,a2,-1", "-4"},
      {"sltiu a0,a2,-1", "1"},
      {"lui a0,0x80000", "-0x80000000"},
      {"not a0,a2", "-4"},
      {"neg a0,a1", "8"},
      {"snez a0,a1", "1"},
      {"sgtz a0,a1", "0"},
      {"li x0,5;mv a0,x0", "0"}};
  for (const auto& [code, value] : cases) EXPECT_TRUE(leaves(code, value));
  EXPECT_FALSE(leaves("add a0,a1,a2", "0xfffffffb"));
}

TEST(Litmus, BranchesCompareWithTheRightSign) {
  const auto jumps = [](const std::string& branch) {
    return leaves("li a0,1;" + branch + " out;li a0,0;out:", "1");
  };
  for (const char* taken : {"j", "beq a1,a1,", "bne a1,a2,", "blt a1,a2,", "bge a2,a1,",
                            "bge a2,a2,", "bltu a2,a1,", "bgeu a1,a2,", "bgtz a2,", "blez x0,"}) {
    EXPECT_TRUE(jumps(taken));
  }
  for (const char* passed : {"beq a1,a2,", "blt a2,a2,", "bltu a1,a2,", "bgt a1,a2,", "bgez a1,"})
    EXPECT_FALSE(jumps(passed)) << passed;
}

TEST(Litmus, AccessesHaveTheirWidthAndSign) {
  EXPECT_TRUE(leaves("lb a0,(a3)", "-0x78"));
  EXPECT_TRUE(leaves("lbu a0,1(a3)", "0x87"));
  EXPECT_TRUE(leaves("lh a0,(a3)", "-0x7878"));
  EXPECT_TRUE(leaves("lhu a0,2(a3)", "0x8586"));
  EXPECT_TRUE(leaves("lw a0,(a3)", "0xffffffff85868788"));
  EXPECT_TRUE(leaves("addi a3,a3,4;lwu a0,-4(a3)", "0x85868788"));
  EXPECT_TRUE(leaves("sb a1,(a3);sh a2,2(a3);ld a0,(a3)", "0x11223344000387f8"));
}

TEST(Litmus, AnAmoGivesTheOldValueAndStoresTheNew) {
  EXPECT_TRUE(leaves("amoswap.w a0,a2,(a3)", "0xffffffff85868788"));
  const std::vector<std::pair<std::string, std::string>> low_halves{
      {"amoswap.w", "00000003"},    {"amoadd.w.aq", "8586878b"},    {"amoand.w.rl", "00000000"},
      {"amoor.w.aqrl", "8586878b"}, {"amoxor.w.aq.rl", "8586878b"}, {"amomin.w", "85868788"},
      {"amomax.w", "00000003"},     {"amominu.w", "00000003"},      {"amomaxu.w", "85868788"}};
  for (const auto& [amo, low] : low_halves)
    EXPECT_TRUE(leaves(amo + " x0,a2,0(a3);ld a0,(a3)", "0x11223344" + low));
  EXPECT_TRUE(leaves("amomin.d a1,a1,(a3);ld a0,(a3)", "-8"));
}

TEST(Litmus, OnlyRunsThatEndCount) {
  const std::string initial = "0:a0=x; 0:t0=1; 1:a0=x;";
  const Words waits_for_ever_if_late{"sw t0,(a0)", "spin: lw t0,(a0);bnez t0,spin"};
  EXPECT_EQ(observed(initial, waits_for_ever_if_late, "1:t0=0"), "Always");
  EXPECT_EQ(observed("", {"here: j here"}, "true"), "Never");
  EXPECT_TRUE(leaves("again:;addi a0,a0,2;addi a1,a1,1;bnez a1,again", "16"));
}

TEST(Litmus, ASpinlockExcludesOnlyWithItsAnnotations) {
  const auto counts_two = [](const std::string& aq, const std::string& rl) {
    const std::string code = "li t0,1;spin: amoswap.w" + aq + " t1,t0,(a0);bnez t1,spin;" +
                             "lw t2,(a1);addi t2,t2,1;sw t2,(a1);amoswap.w" + rl + " x0,x0,(a0)";
    return observed("0:a0=lock; 0:a1=n; 1:a0=lock; 1:a1=n;", {code, code}, "n=2", "--memory weak");
  };
  EXPECT_EQ(counts_two(".aq", ".rl"), "Always");
  EXPECT_EQ(counts_two("", ".rl"), "Sometimes");
  EXPECT_EQ(counts_two(".aq", ""), "Sometimes");
}

TEST(Litmus, AFenceOrdersOnlyWhatItNames) {
  const std::string writer = writer_with("fence");
  const std::string reader = reader_with("fence");
  for (const char* fence : {"fence w,w", "fence rw,w", "fence.tso", "fence iorw,ow"})
    EXPECT_EQ(message_passing(writer_with(fence), reader), "Never") << fence;
  for (const char* fence : {"fence r,r", "fence r,rw", "fence r,w", "fence.i", "fence o,o"})
    EXPECT_EQ(message_passing(writer_with(fence), reader), "Sometimes") << fence;
  for (const char* fence : {"fence r,r", "fence r,rw", "fence rw,r", "fence.tso"})
    EXPECT_EQ(message_passing(writer, reader_with(fence)), "Never") << fence;
  for (const char* fence : {"fence w,w", "fence rw,w", "fence r,w", "fence.i"})
    EXPECT_EQ(message_passing(writer, reader_with(fence)), "Sometimes") << fence;
  EXPECT_EQ(store_buffering("fence w,r"), "Never");
  EXPECT_EQ(store_buffering("fence.tso"), "Sometimes");
}

TEST(Litmus, AnnotationsOrderAccesses) {
  const std::string writer = "sw t0,(a0);sw.rl t0,(a1)";
  const std::string reader = "lw.aq t1,(a1);lw t2,(a0)";
  EXPECT_EQ(message_passing(writer, reader), "Never");
  EXPECT_EQ(message_passing(writer_with("nop"), reader), "Sometimes");
  EXPECT_EQ(message_passing(writer, reader_with("nop")), "Sometimes");
  EXPECT_EQ(store_buffering("amoswap.w.aqrl x0,x0,(a2)"), "Never");
  EXPECT_EQ(store_buffering("amoswap.w x0,x0,(a2)"), "Sometimes");
}

TEST(Litmus, AddressDependenciesAreSyntacticAndDoNotPassThroughX0) {
  const std::string writer = writer_with("fence w,w");
  EXPECT_EQ(message_passing(writer, reader_with("xor t3,t1,t1;add a0,a0,t3")), "Never");
  EXPECT_EQ(message_passing(writer, reader_with("xor x0,t1,t1;add a0,a0,x0")), "Sometimes");
  EXPECT_EQ(message_passing(writer, reader_with("bnez t1,next;next:")), "Sometimes");
}

TEST(Litmus, HeadersCommentsAndEncodingsChangeNothing) {
  EXPECT_EQ(
      observation_of(run_litmus(
          "\xEF\xBB\xBF(* first *)\r\nRISCV T (alias)\r\n\"a { string\"\r\nCycle=Rfe { Fre\r\n"
          "(* caf\xE9 (* nested { *) *)\r\n{ 0:a0=x; // to the end\r\n 0:t0=1 };\r\n"
          "P0;\r\n\tsw t0,0(a0) (* | ; *) ;\r\nexists /* c */ x=1;\r\n<< show 0 >>")),
      "Always");
}

TEST(Litmus, ACutSearchGivesNoObservation) {
  Folder folder;
  const std::string counts =
      litmus_text("0:a0=x;", {"more: addi t0,t0,1;bnez t0,more"}, "exists x=0");
  const Finished run = flushproof({"litmus", "--max-memory", "64", folder.write("a.litmus", counts),
                                   folder.write("b.litmus", race_ending("exists x=1"))});
  EXPECT_EQ(run.exit, 3);
  EXPECT_EQ(run.out, "Observation T Always\n");
  EXPECT_NE(run.err.find("a.litmus: no observation"), std::string::npos) << run.err;
  const Finished timed = run_litmus(counts, "--timeout 0.1");
  EXPECT_EQ(timed.exit, 3);
  EXPECT_EQ(timed.out, "");
  EXPECT_NE(timed.err.find("--timeout"), std::string::npos) << timed.err;
}

TEST(Litmus, UnsupportedCodeIsRefusedAtItsLine) {
  EXPECT_TRUE(refuses_code("sfence.vma", "\"sfence.vma\""));
  EXPECT_TRUE(refuses_code("amoadd t0,t0,(a0)", "\"amoadd\""));
  EXPECT_TRUE(refuses_code("lw.rl t0,(a0)", "\"lw.rl\""));
  EXPECT_TRUE(refuses_code("add.aq t0,t0,t0", "\"add.aq\""));
  EXPECT_TRUE(refuses_code("amoor.w t0,t0,4(a0)", "offset"));
  EXPECT_TRUE(refuses_code("li x32,1", "invalid operand"));
  EXPECT_TRUE(refuses_code("li t0,0x10000000000000000", "\"li\""));
  EXPECT_TRUE(refuses_code("fence wr,r", "\"fence\""));
  EXPECT_TRUE(refuses_code("j nowhere", "no label \"nowhere\""));
  EXPECT_TRUE(refuses_code("twice: twice:", "already"));
  EXPECT_TRUE(refuses_code("nop | nop", "too many columns"));
  EXPECT_TRUE(refuses_code("(* nop", "no end"));
  EXPECT_TRUE(is_refused(run_litmus("RISCV T\n{}\nP0|P1;\nnop;\nexists true"),
                         {"t.litmus:4: ", "too few columns"}));
}

TEST(Litmus, ABadAccessIsRefusedAtItsLine) {
  EXPECT_TRUE(refuses_code("lw t0,4(a0)", "outside every location"));
  EXPECT_TRUE(refuses_code("sw t0,0(a1)", "outside every location"));
  EXPECT_TRUE(is_refused(
      run_litmus(litmus_text("0:a0=x; 1:a0=x;", {"lh t0,1(a0)", "sw a0,(a0)"}, "exists x=0"), ""),
      {"t.litmus:4: ", "misaligned"}));
}

TEST(Litmus, ABadInitialStateIsRefusedAtItsLine) {
  EXPECT_TRUE(refuses_state("1:a0=x;", "no thread 1"));
  EXPECT_TRUE(refuses_state("0:r1=x;", "a register"));
  EXPECT_TRUE(refuses_state("0:x0=1;", "always 0"));
  EXPECT_TRUE(refuses_state("float x;", "\"float\""));
  EXPECT_TRUE(refuses_state("x=1; x=2;", "another initial value"));
  EXPECT_TRUE(refuses_state("int x; long x;", "another type"));
}

TEST(Litmus, WhatIsNoWholeTestIsRefused) {
  EXPECT_TRUE(is_refused(run_litmus("PPC T\n{}\n"), {"t.litmus:1: ", "\"PPC\""}));
  EXPECT_TRUE(is_refused(run_litmus({"\x7f\0ELF", 5}), {"t.litmus:1: ", "\\x7F"}));
  EXPECT_TRUE(is_refused(run_litmus("RISCV\n{}\nP0;\nexists true"), {"t.litmus:1: ", "name"}));
  EXPECT_TRUE(is_refused(run_litmus("RISCV T\nVariant=self\n{}"), {"t.litmus:2: ", "\"self\""}));
  EXPECT_TRUE(is_refused(run_litmus(race_ending("exists x=1 x=2")), {"t.litmus:5: "}));
  EXPECT_TRUE(is_refused(run_litmus(race_ending("exists 2:t0=1")), {"t.litmus:5: ", "thread 2"}));
  EXPECT_TRUE(
      is_refused(run_litmus(race_ending("exists " + std::string(100'000, '('))), {"limit"}));
  const std::string whole = race_ending("exists (x=1)");
  for (std::size_t length = 0; length + 1 < whole.size(); length += 3)
    EXPECT_TRUE(is_refused(run_litmus(whole.substr(0, length)), {"t.litmus:"})) << length;
}

TEST(Litmus, EveryFileIsReadBeforeAnyIsRun) {
  Folder folder;
  const std::string good = folder.write("good.litmus", race_ending("exists x=1"));
  EXPECT_TRUE(
      is_refused(flushproof({"litmus", good, folder.write("bad.litmus", "")}), {"bad.litmus:1: "}));
  EXPECT_TRUE(is_refused(flushproof({"litmus", good, "missing.litmus"}), {"missing.litmus"}));
  EXPECT_TRUE(is_refused(flushproof({"litmus"}), {"FILE"}));
  EXPECT_TRUE(is_refused(flushproof({"litmus", good, "--memory", "pso"}), {"--memory pso"}));
  EXPECT_TRUE(is_refused(flushproof({"litmus", good, "--cpus", "2"}), {"--cpus"}));
}

}  // namespace
}  // namespace flushproof::test
