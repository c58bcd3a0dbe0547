#include "tests/engines/programs.hpp"

#include <gtest/gtest.h>

#include <algorithm>

#include "request/words.hpp"
#include "tests/engines/grammar.hpp"

namespace flushproof::test {
namespace {

// Statements are drawn from a grammar. In a rule, @ and a letter stand for:
//   v a variable    n a number    c a condition    h a handler
//   s a statement that is fine anywhere    t one for a task with IRQs on
//   f a shootdown, right or wrong    w a write    r a read    m either, with IRQs off
// Values stay small, so that every program has few states. Reads add up in `r`, which reaches the
// final state: a lost interleaving is then a lost cover.

constexpr const char* prelude = R"(#include <flushproof.h>
FP_GHOST unsigned int which;
static unsigned int x, y, z, own[NR_CPUS], results[NR_CPUS], handled[NR_CPUS];
static FP_GHOST unsigned int ghost;
static DEFINE_SPINLOCK(lock);
static void *root, *text;
static fp_pte_t *pte, *pmd;
#define ME smp_processor_id()
#define NEXT ((ME + 1) % NR_CPUS)
#define NOTE(value) (r = (3 * r + (value)) % 23)
#define EVERYONE (BIT(NR_CPUS) - 1)
static void flush(void *unused) { fp_flush_tlb(FP_ALL, FP_ALL, 0); fp_flush_icache(0); }
static void flip(void *cell) { *(unsigned int *)cell ^= 1; }
void fp_setup(void) {
  root = fp_alloc_table("root");
  pte = fp_map(root, 0x1000, text = fp_alloc_page("text"), FP_READ | FP_EXEC);
  pmd = fp_slot(root, 1, 0x1000);
}
)";

class Generator : public Grammar {
 public:
  Generator(std::uint64_t seed, const Style& style)
      : Grammar(seed), writes_code_(seed % 2 == 0), style_(style) {}

 private:
  enum class Theme : std::uint8_t { covers, windows, assertions, spins, user, tables };

  std::string program(const std::string& name) override {
    name_ = name;
    // One way to go wrong per program, or the easiest would hide the others.
    theme_ = static_cast<Theme>(below(6));
    if (style_.is_short && theme_ == Theme::covers) theme_ = Theme::user;
    std::string text;
    in_handler_ = true;
    for (const char* handler : {"_a", "_b"}) {
      text += "static void " + name + handler + "(void *unused) { unsigned int r = 0;\n" +
              expand(handler_body(), 1) + "handled[ME] = r; }\n";
    }
    in_handler_ = false;

    text += "static void " + name + "(unsigned int cpu) { unsigned int r = 0;\n";
    if (theme_ >= Theme::user) text += "fp_load_root(root, 1, 0);\n";
    for (const char* cpu : {"0", "1"}) {
      text += std::string("if (cpu == ") + cpu + ") {\n" + expand(task(), 0) + "}\n";
    }
    text += "if (cpu == 2) {\n" + expand("@s", 1) + "}\nresults[cpu] = r;\n";
    if (theme_ == Theme::user) text += expand("if (@c) fp_enter_user(root);\n", 0);
    return text + "}\n";
  }

  std::string handler_body() {
    return style_.is_short ? pick({"@s", "@r", "@w"}) : pick({"@s @r", "@r @s", "@r @r"});
  }

  /// Windows are narrow, so those programs are made of little else.
  std::string task() {
    if (theme_ != Theme::windows && style_.is_short) return pick({"@t", "@t @t"});
    if (theme_ != Theme::windows) return pick({"@t @t", "@t @t @t", "@t @t @t @t"});
    return pick({"fp_send_ipi(ME, @h, NULL); @w @m @m @w", "fp_send_ipi(NEXT, @h, NULL); @w @r",
                 "@w rcu_read_lock(); @r @r rcu_read_unlock(); @w", "@r synchronize_rcu(); @w @w",
                 "@w smp_call_function(@h, NULL, 1); @w"});
  }

  std::string symbol(char letter, unsigned depth) override {
    switch (letter) {
      case 'v': return pick({"x", "x", "y", "y", "z", "ghost", "own[ME]"});
      case 'n': return pick({"0", "1", "1", "2"});
      case 'c': return expand(pick({"@v == @n", "@v != @n", "r == @n", "@v != @v"}), depth);
      case 'w': return pick({"x", "y"}) + pick({" = 1;", " = 2;"});
      case 'r': return pick({"NOTE(x);", "NOTE(y);"});
      case 'm':
        return expand("local_irq_disable(); " + pick({"@w", "@r"}) + " local_irq_enable();", depth);
      case 'h': return name_ + pick({"_a", "_b"});
      case 'f': return shootdown();
      case 's': return expand(anywhere(depth), depth + 1) + "\n";
      default: return expand(in_task(depth), depth + 1) + "\n";
    }
  }

  std::string shootdown() {
    if (style_.broadcasts && below(2) == 0) {
      return "fp_flush_tlb(FP_ALL, FP_ALL, FP_BROADCAST); fp_flush_icache(FP_BROADCAST);" +
             pick({" fp_flush_wait();", ""});
    }
    return pick({"on_each_cpu(flush, NULL, 1);", "on_each_cpu(flush, NULL, 1);",
                 "on_each_cpu(flush, NULL, 0);", "fp_firmware_call(EVERYONE, flush, NULL);",
                 "flush(NULL);", "flush(NULL); if (x) smp_call_function(flush, NULL, 1);"});
  }

  std::string anywhere(unsigned depth) {
    Words rules{"@v = @n;",
                "@v = @n;",
                "NOTE(@v);",
                "@v = (r + 1) % 3;",
                "@v ^= 1;",
                "NOTE(xchg(&@v, @n));",
                "NOTE(cmpxchg(&@v, @n, @n));",
                "NOTE(fp_choose(2));",
                "smp_mb();",
                "cpu_relax();",
                "if (@c) fp_cover(\"seen\");",
                "if (@c && @c) fp_cover(\"both seen\");",
                "fp_assume(@c || @c);"};
    if (depth < 2) {
      rules = rules + Words{"if (@c) { @s }", "{ @s @s }", "rcu_read_lock(); @s rcu_read_unlock();",
                            "{ unsigned long f; local_irq_save(f); @s @s local_irq_restore(f); }"};
    }
    if (theme_ == Theme::assertions) rules = rules + Words(3, "fp_assert(@c || @c || @c);");
    // A short program changes little, so only a stricter assertion can fail.
    if (theme_ == Theme::assertions && style_.is_short)
      rules = rules + Words(8, "fp_assert(@v != 1);") + Words(8, "@w fp_assert(x != 1 || y == 2);");
    if (style_.is_short && !in_handler_ && depth == 0)
      rules.emplace_back("for (int i = 0; i < 2; i++) { @r @w }");
    if (theme_ == Theme::spins) {
      rules = rules + Words{"while (@v == 2) cpu_relax();", "while (@v == 1 && @c) {}",
                            "spin_lock(&lock); @v ^= 1; spin_unlock(&lock);"};
    }
    if (theme_ == Theme::user) rules = rules + Words{"flush(NULL);", "fp_leave_user();"};
    // With more CPUs, handlers that call each other have too many states.
    if (theme_ == Theme::spins && in_handler_)
      rules.emplace_back("if (NR_CPUS == 2) smp_call_function(flip, &z, 0);");
    return pick(rules);
  }

  std::string in_task(unsigned depth) {
    if (depth > 1 || below(3) == 0) return anywhere(depth);
    Words rules{"smp_call_function(@h, NULL, 1);",
                "smp_call_function_single(NEXT, @h, NULL, 0);",
                "fp_send_ipi(NEXT, @h, NULL);",
                "fp_send_ipi(ME, @h, NULL);",
                "{ unsigned int cell = r & 1; smp_call_function(flip, &cell, 1); NOTE(cell); }",
                "synchronize_rcu();",
                "while (fp_repeat()) { @v ^= 1; r = @v; }",
                "if (@c) { @t }"};
    if (theme_ == Theme::spins) {
      rules =
          rules + Words{"local_irq_disable(); smp_call_function(@h, NULL, 1); local_irq_enable();",
                        "spin_lock(&lock); @t spin_unlock(&lock);"};
    } else {
      rules = rules + Words{"fp_firmware_call(BIT(NEXT), @h, NULL);",
                            "spin_lock(&lock); @s @s spin_unlock(&lock);"};
    }
    // A short program has few chances to come to its theme.
    if (style_.is_short && theme_ >= Theme::user && below(4) != 0) rules.clear();
    if (theme_ == Theme::user) {
      rules = rules + Words(2, "fp_enter_user(root); @s fp_leave_user();") +
              Words(2, "@w fp_enter_user(root); @w fp_leave_user(); flush(NULL); @w") +
              Words{
                  "fp_assume(@c); fp_retire(root, 0x1000); *pte = 0; flush(NULL); "
                  "fp_promise(root); @w"} +
              Words(4, writes_code_ ? "fp_write_code(text); @f @s fp_promise(root);"
                                    : "fp_retire(root, 0x1000); *pte = 0; @f @s fp_promise(root);");
    }
    if (theme_ == Theme::tables) {
      const std::string walk = "{ fp_pte_t *t = fp_pte_page(*pmd); if (t) r = t[1] != 0; }";
      const std::string unlink = "{ void *t = fp_pte_page(xchg(pmd, 0)); @f ";
      rules = rules + Words(2, "local_irq_disable(); " + walk + " local_irq_enable();") +
              Words(2, "rcu_read_lock(); " + walk + " rcu_read_unlock();") +
              Words(2, unlink + "if (t) fp_free_page(t); }") +
              Words(2, unlink + "synchronize_rcu(); if (t) fp_free_page(t); }");
    }
    return pick(rules);
  }

  /// For a whole scenario, as the reduction asks whether a program has any such store.
  bool writes_code_;
  Style style_;
  std::string name_;
  Theme theme_ = Theme::covers;
  bool in_handler_ = false;
};

}  // namespace

std::string generate_programs(std::uint64_t seed, unsigned count, const Style& style) {
  return prelude + Generator(seed, style).programs(count) +
         final_covers(
             "x + 3 * y + 9 * z + 5 * ghost + 7 * results[0] + 29 * results[1] +\n"
             "11 * own[0] + 13 * own[1] + 17 * handled[0] + 41 * handled[1]",
             style.is_short ? 31 : 251);
}

std::uint64_t campaign_seed() {
  const int given = GTEST_FLAG_GET(shuffle) ? testing::UnitTest::GetInstance()->random_seed() : 0;
  return 10 * static_cast<std::uint64_t>(given);
}

analysis::Job compile(const std::string& body, const Options& options) {
  Folder folder;
  return analysis::Job({{folder.write("test.c", "#include <flushproof.h>\n" + body)}, options});
}

void for_each_program(const std::string& source, const std::string& arch, const std::string& cpus,
                      const std::function<void(const props::System&)>& visit) {
  const analysis::Job job =
      compile(source, options_from({{"--memory", {"sc"}}, {"--arch", {arch}}, {"--cpus", {cpus}}}));
  props::System system = job.system();
  Program program = *system.program;
  system.program = &program;
  const auto which = std::ranges::find(program.variables, "which", &Variable::name);
  const auto start = [&](unsigned n) {
    return std::min(source.find("static void program_" + std::to_string(n)),
                    source.find("void fp_main"));
  };
  for (unsigned i = 0; start(i) != start(i + 1); ++i) {
    SCOPED_TRACE(testing::Message() << arch << ", " << cpus << " CPUs:\n"
                                    << source.substr(start(i), start(i + 1) - start(i)));
    program.initial_values.set(which->extent.address, i);
    EXPECT_NO_THROW(visit(system));
  }
}

}  // namespace flushproof::test
