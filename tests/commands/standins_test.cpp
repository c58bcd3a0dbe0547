// A user's own scenario on a made-up kernel: its stand-ins, and what is said about them.
#include "tests/support/command.hpp"

namespace flushproof::test {
namespace {

class Standins : public testing::Test {
 public:
  Standins() {
    folder.write("linux/Makefile", "VERSION = 7\nPATCHLEVEL = 1\n");
    folder.write("linux/include/linux/outer.h", "#include <asm/inner.h>\n");
    folder.write("linux/include/asm-generic/inner.h", R"(struct widget;
#define NEW_LIMIT (1 << 4)
#define new_macro(a, b) ((a) + (b))
#define __new_section __attribute__((cold))
typedef unsigned long new_t;
extern int new_variable;
static inline int new_function(int first,
			       int second)
{
}
struct widget {
};
struct mm_struct {
	unsigned long new_field; /* counts */
};
)");
  }

  /// fp_main calls entry() in mm/x.c, where `code` begins at line 2. `standins` is line 2 of
  /// the scenario, and line 3 includes the file.
  Finished run(const std::string& code, const std::string& standins = "", const Words& more = {}) {
    return check_target(prepare(code, standins) + more, {folder.path()});
  }

  [[nodiscard]] Words prepare(const std::string& code, const std::string& standins) {
    folder.write("linux/mm/x.c", "#include <linux/outer.h>\n" + code + "\n");
    folder.write(scenario,
                 "#include <linux/kernel.h>\n" + standins +
                     "\n#include \"mm/x.c\"\nvoid fp_main(unsigned int cpu) { entry(); }\n");
    return {scenario, "--tree", "linux", "--cpus", "1", "--arch", "x86"};
  }

  static std::string names_in(const Finished& run, const std::string& list) {
    const auto json = nlohmann::json::parse(run.out);
    std::string names;
    for (const auto& item : json.at("tree").at(list)) {
      names += (names.empty() ? "" : " ") + item.at("name").get<std::string>();
      if (item.contains("real")) names += "@" + item.at("real").get<std::string>();
    }
    return names;
  }

  Folder folder;
  std::string scenario = "mine/test.c";
};

TEST_F(Standins, AMissingNameComesWithItsPathItsRealDefinitionAndWhatToWrite) {
  folder.write("linux/arch/x86/include/asm/mmu.h", "typedef int mm_context_t;\n");
  const auto using_it = [&](const std::string& statement) {
    return run("static void inner(struct mm_struct *mm)\n{\n\t" + statement +
                   "\n}\nvoid entry(void) { inner(0); }",
               "#include <linux/mm_types.h>");
  };
  const std::string path = "reached by: fp_main > entry > inner";
  EXPECT_TRUE(is_refused(
      using_it("new_function(1, 2);"),
      {"mm/x.c:4: undeclared function new_function", path, "include/asm-generic/inner.h:7",
       "above test.c:3", "static inline int new_function(int first, int second) { ... }"}));
  EXPECT_TRUE(is_refused(using_it("new_macro(1, 2);"),
                         {"undefined macro new_macro", path, "#define new_macro(a, b) ..."}));
  EXPECT_TRUE(is_refused(using_it("int a = NEW_LIMIT;"), {path, "#define NEW_LIMIT (1 << 4)"}));
  EXPECT_TRUE(is_refused(using_it("new_variable++;"), {path, "write\n    int new_variable;"}));
  EXPECT_TRUE(is_refused(using_it("new_t a = 0;"), {path, "inner.h:5", "typedef ... new_t;"}));
  EXPECT_TRUE(is_refused(using_it("struct widget a;"),
                         {"undefined type struct widget", path, "inner.h:11"}));
  EXPECT_TRUE(is_refused(using_it("mm->new_field = 0;"),
                         {"no field new_field in struct mm_struct", path,
                          "\n    unsigned long new_field;\n", "DIR/linux/mm_types.h"}));
  EXPECT_TRUE(is_refused(using_it("generated();"), {path, "#define generated(...) ..."}));
}

TEST_F(Standins, OnlyWhatIsReachedIsAskedFor) {
  const Finished refused =
      run("void other(void) { unrelated(); }\nvoid entry(void) { new_macro(1, 2); }");
  EXPECT_TRUE(is_refused(refused, {"new_macro"}));
  EXPECT_EQ(refused.err.find("unrelated"), std::string::npos) << refused.err;
}

TEST_F(Standins, AnUnknownAnnotationMattersOnlyIfItsFunctionIsReached) {
  const std::string annotated = "static void __new_section slow(void)\n{\n\tBUG();\n}\n";
  EXPECT_EQ(verdict_of(run(annotated + "void entry(void) {}")), "holds");
  const std::string reached = annotated + "void entry(void) { slow(); }";
  EXPECT_TRUE(is_refused(run(reached),
                         {"mm/x.c:2: undefined macro __new_section", "fp_main > entry > slow"}));
  EXPECT_EQ(run(reached).err.find("undeclared function"), std::string::npos);
  EXPECT_EQ(verdict_of(run(reached, "#define __new_section")), "violated:assertion");
}

TEST_F(Standins, AMissingHeaderIsNamed) {
  const std::string code = "void entry(void) {}";
  EXPECT_TRUE(is_refused(run(code, "#include <asm/inner.h>"),
                         {"test.c:2: missing stand-in for <asm/inner.h>",
                          "#include \"include/asm-generic/inner.h\""}));
  EXPECT_TRUE(is_refused(run(code, "#include \"mm/moved.c\""), {"missing file mm/moved.c"}));
  EXPECT_TRUE(is_refused(check_target({scenario}, {folder.path()}), {"--tree DIR"}));
}

TEST_F(Standins, OneThatNoLongerFitsIsPointedAt) {
  EXPECT_TRUE(is_refused(run("void entry(void) { f(1, 2); }", "#define f(a) 0"),
                         {"too many arguments", "stand-in at test.c:2"}));
  EXPECT_TRUE(
      is_refused(run("static void f(void) {}\nvoid entry(void) { f(); }", "static void f(void) {}"),
                 {"both declare f", "stand-in at test.c:2"}));
}

TEST_F(Standins, TheUsersOwnMistakesKeepTheCompilersWords) {
  EXPECT_TRUE(
      is_refused(run("void entry(void) {}", "int a = ;"), {"test.c:2:", "expected expression"}));
}

TEST_F(Standins, AHeaderInAnIncludeFolderAddsOneOrOverridesOurs) {
  folder.write("include/linux/outer.h", "#define WANTED 3\n");
  folder.write("include/linux/mm_types.h",
               "#include <linux/kernel.h>\nstruct mm_struct { int new_field; };\n");
  EXPECT_EQ(verdict_of(run(
                "void entry(void) { struct mm_struct mm = {3}; BUG_ON(mm.new_field != WANTED); }",
                "#include <linux/mm_types.h>", {"-I", "include"})),
            "holds");
}

TEST_F(Standins, TheUsersMeaningOfAssemblyOverridesOurs) {
  const std::string code = "void entry(void) { asm(\"fence.i\"); }";
  const std::string ours = "\n#include <instructions.h>\n";
  const std::string own = "FP_ASM(\"fence.i\") static void own(void) { BUG(); }";
  const auto on_riscv = [&](const std::string& standins) {
    Words words = prepare(code, standins);
    words.back() = "riscv";
    return verdict_of(check_target(words, {folder.path()}));
  };
  EXPECT_EQ(on_riscv(ours), "holds");
  EXPECT_EQ(on_riscv(ours + own), "violated:assertion");
  EXPECT_EQ(on_riscv(own + ours), "violated:assertion");
}

TEST_F(Standins, JsonListsWhatRanAndWhatWasReplaced) {
  const std::string code = R"(#define WRAPPER() smp_mb()
static int never;
static void reached(void) { cpu_relax(); }
static void called(void) { WRAPPER(); own(); }
void unreached(void) { smp_wmb(); }
void entry(void) { called(); if (never) reached(); })";
  const std::string own = "static void own(void) {}";
  const Finished searched = run(code, own);
  EXPECT_EQ(names_in(searched, "ran"), "called entry");
  EXPECT_EQ(names_in(searched, "replaced"), "cpu_relax own smp_mb");
  EXPECT_EQ(nlohmann::json::parse(searched.out)["tree"]["replaced"][1]["by"], "test.c:2");
  EXPECT_EQ(names_in(run(code, own, {"--engine", "random", "--runs", "5"}), "ran"), "called entry");
  EXPECT_TRUE(
      nlohmann::json::parse(run(code, own, {"--engine", "z3"}).out).at("tree").at("ran").is_null());
}

TEST_F(Standins, AMacroThatErasesARealFunctionIsReported) {
  const std::string real = "void check(int a)\n{\n\tBUG();\n}\n";
  const std::string caller = "void entry(void) { check(1); }";
  ASSERT_EQ(verdict_of(run(real + caller)), "violated:assertion");
  const std::string declared = real + "void check(int a);\n" + caller;
  for (const std::string body : {"", "0", "((void)0)", "do { } while (0)"}) {
    const Finished erased = run(declared, "#define check(a) " + body);
    ASSERT_EQ(verdict_of(erased), "holds") << body;
    EXPECT_EQ(names_in(erased, "replaced"), "check@mm/x.c:2") << body;
  }
  for (const std::string body : {"own(1)", "own(a)"}) {
    const Finished diverted =
        run(real + caller, "static void own(int a) {}\n#define check(a) " + body);
    ASSERT_EQ(verdict_of(diverted), "holds") << body;
    EXPECT_EQ(names_in(diverted, "replaced"), "check@mm/x.c:2") << body;
  }
  const std::string guarded = "#ifndef check\n" + real + "#endif\n" + caller;
  EXPECT_EQ(names_in(run(guarded, "#define check(a) 0"), "replaced"), "check@mm/x.c:3");
  // Here only the scenario calls it, and the macro comes after the definition.
  folder.write("linux/mm/y.c", real);
  EXPECT_EQ(names_in(run("", "#include \"mm/y.c\"\n#define check(a) 0\n#define entry() check(1)"),
                     "replaced"),
            "check@mm/y.c:1");
}

TEST_F(Standins, EveryVerdictNamesTheVersionTheFilesAndWhatWasErased) {
  for (const std::string body : {"BUG()", "0"}) {
    const Words words =
        prepare("void check(void) {}\nvoid entry(void) { check(); }", "#define check() " + body);
    for (const std::string command : {"check", "assumptions"}) {
      const std::string text = flushproof(Words{command} + words, {folder.path()}).out;
      for (const char* part : {"Linux 7.1", "Read from the tree: mm/x.c", "check()."})
        EXPECT_NE(text.find(part), std::string::npos) << part << " in\n" << text;
    }
  }
}

TEST_F(Standins, TheScenarioMayLieInTheTreeOrAboveIt) {
  for (const char* place : {"test.c", "linux/test.c", "linux/mm/test.c"}) {
    scenario = place;
    const Finished found = run("void other(void) { unknown(); }\nvoid entry(void) { BUG(); }");
    ASSERT_EQ(verdict_of(found), "violated:assertion") << place;
    EXPECT_EQ(nlohmann::json::parse(found.out)["tree"]["files"].dump(), R"(["mm/x.c"])");
  }
}

TEST_F(Standins, FilesWhoseStaticsClashGoInSeparateUnits) {
  folder.write("linux/mm/shared.h",
               "static inline void fail(void) { BUG(); }\nvoid remote(void);\n");
  folder.write("linux/mm/y.c",
               "#include \"shared.h\"\nstatic void helper(void) { fail(); }\n"
               "void remote(void) { helper(); }\nvoid other(void) { unknown(); }\n");
  folder.write("second.c", "#include <linux/kernel.h>\n#include \"mm/y.c\"\n");
  const Finished found =
      run("#include \"shared.h\"\nstatic void helper(void) { remote(); }\nvoid entry(void) { "
          "helper(); }",
          "", {"--source", "second.c"});
  ASSERT_EQ(verdict_of(found), "violated:assertion");
  EXPECT_EQ(names_in(found, "ran"), "entry fail helper helper remote");
}

}  // namespace
}  // namespace flushproof::test
