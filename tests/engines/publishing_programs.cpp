// Programs in which one CPU fills in an object and hands it to the other, rightly or not.
#include "tests/engines/grammar.hpp"
#include "tests/engines/programs.hpp"

namespace flushproof::test {
namespace {

// The symbols:
//   f a field    n a number    s a store to a field    l a load of one    u either, or an atomic
//   b a barrier, or none    m an access to x or y, which always race    h the handler

constexpr const char* publishing_prelude = R"(#include <flushproof.h>
FP_GHOST unsigned int which;
static struct object { unsigned long a, b; union { unsigned int c; unsigned char d[4]; }; }
  object, spare, *pointer = &spare;
static unsigned long x, y, ready, done, results[NR_CPUS], handled;
static long readers;
#ifdef __riscv
#define W_THEN_R asm volatile("fence w,r" ::: "memory")
#else
#define W_THEN_R wmb()
#endif
#define NOTE(value) (r = (3 * r + (value)) % 61)
)";

class PublishingGenerator : public Grammar {
 public:
  PublishingGenerator(std::uint64_t seed, bool has_handlers)
      : Grammar(seed), has_handlers_(has_handlers) {}

 private:
  std::string program(const std::string& name) override {
    handler_ = name + "_handler";
    const auto [writer, reader] = sides();
    return expand("static void " + handler_ + "(void *unused) { unsigned long r = 0;\n" +
                  "struct object *p = &object; " + pick({"@l", "@l @l", "@s", "@m", "@b"}) +
                  " handled = r; }\n" + "static void " + name +
                  "(unsigned int cpu) { unsigned long r = 0; struct object *p = &object;\n" +
                  "if (cpu == 0) { " + writer + " }\nelse { " +
                  pick({"NOTE(x); y = 1;", "y = 1; NOTE(x);",
                        "y = 1; smp_store_release(&done, 1); NOTE(x);"}) +
                  reader + " }\nresults[cpu] = r; }\n");
  }

  std::pair<std::string, std::string> sides() {
    // A store is late only if something that others see could pass it.
    const std::string fill =
        pick({"@s @s", "@s @m @s", "@s @s @u", "@s @s @s", "@s @b @s"}) + " x = 1; @m";
    const std::string use =
        pick({"@l @l", "@l @m @l", "@l @u", "@u @l @m", "NOTE(p->b); NOTE((&p->a)[r >> 8]);"});
    const std::string tail =
        pick({"", "@m", "@s x = 2; NOTE(y);", "@b NOTE(y);", "if (done) { W_THEN_R; NOTE(y); }"});
    if (has_handlers_) {
      return {fill + pick({" wmb();", " wmb();", " @b"}) + " fp_send_ipi(1, @h, NULL); " + tail,
              pick({"@m " + use, "if (smp_load_acquire(&handled)) { " + use + " }", "@m @b @m"})};
    }
    switch (below(4)) {
      case 0:
        return {fill + pick({" smp_wmb();", " smp_wmb();", " @b"}) + " pointer = p; " + tail,
                "p = READ_ONCE(pointer); " + use};
      case 1:
        return {"if (!cmpxchg_acquire(&readers, 0, -1)) { " + fill +
                    pick({" smp_store_release(&readers, 0);", " @b readers = 0;"}) + " } " + tail,
                "if (!cmpxchg_acquire(&readers, 0, 1)) { " + use + " " +
                    pick({"xchg_release", "xchg_release", "xchg_relaxed"}) + "(&readers, 0); }"};
      case 2:
        return {fill + " smp_store_release(&ready, 1); if (smp_load_acquire(&done)) { @u } @m",
                "if (smp_load_acquire(&ready)) { " + use + " " +
                    pick({"smp_store_release(&done, 1);", "@b done = 1;"}) + " }"};
      default:
        return {fill + pick({" smp_wmb();", " smp_mb();", " @b"}) + " ready = 1; " + tail,
                "if (ready) { " + pick({"smp_rmb(); ", "smp_rmb(); ", "@b "}) + use + " }"};
    }
  }

  std::string symbol(char letter, unsigned /*depth*/) override {
    switch (letter) {
      case 'f': return pick({"p->a", "p->a", "p->b", "p->b", "p->c", "p->d[1]"});
      case 'n': return pick({"1", "2", "0"});
      case 's': return expand("@f = @n;");
      case 'l': return expand("NOTE(@f);");
      case 'u': return expand(pick({"@s", "@l", "NOTE(xchg_relaxed(&p->b, @n));"}));
      case 'b': return pick({"", "", "smp_mb();", "smp_rmb();", "smp_wmb();", "wmb();"});
      case 'm': return pick({"x = 1;", "y = 1;", "NOTE(x);", "NOTE(y);", "", "x = 1; NOTE(y);"});
      default: return handler_;
    }
  }

  bool has_handlers_;
  std::string handler_;
};

}  // namespace

std::string generate_publishing_programs(std::uint64_t seed, unsigned count, bool has_handlers) {
  return publishing_prelude + PublishingGenerator(seed, has_handlers).programs(count) +
         final_covers(
             "x + 2 * y + 4 * object.a + 13 * object.b + object.c + 19 * results[0] +\n"
             "53 * results[1] + 17 * handled",
             127);
}

}  // namespace flushproof::test
