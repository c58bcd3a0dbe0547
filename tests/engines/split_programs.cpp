// Programs that use what a diagram keeps at different levels: cpumasks, per-CPU data, requests and
// MMUs.
#include "tests/engines/grammar.hpp"
#include "tests/engines/programs.hpp"

namespace flushproof::test {
namespace {

// The symbols:
//   c a CPU    m a cpumask    p a per-CPU cell    b a condition    n a number    h a handler
//   s a statement that is fine anywhere    t one of the theme
//   i an address space    a an ASID    l a local flush    f a shootdown, right or wrong

constexpr const char* split_prelude = R"(#include <flushproof.h>
FP_GHOST unsigned int which;
static cpumask_t mask;
static struct { unsigned int x; cpumask_t masks[2]; } mm;
static DEFINE_PER_CPU(unsigned long, cell);
static DEFINE_PER_CPU(struct { unsigned short low; unsigned short high; }, pair);
static DEFINE_PER_CPU(spinlock_t, own_lock);
static DEFINE_SPINLOCK(lock);
static unsigned int results[NR_CPUS];
static void *root[2], *page[2];
static fp_pte_t *pte[2], *pmd[2];
#define ME smp_processor_id()
#define NEXT ((ME + 1) % NR_CPUS)
#define NOTE(value) (r = (3 * r + (value)) % 11)
#define EVERYONE (BIT(NR_CPUS) - 1)
#define VA 0x1000
static void flush(void *unused) { fp_flush_tlb(FP_ALL, FP_ALL, 0); fp_flush_icache(0); }
static void flush_leaf(void *unused) { fp_flush_tlb(1, VA, FP_LEAF); }
#ifdef __aarch64__
#define BROADCAST(asid) (fp_flush_tlb(asid, FP_ALL, FP_BROADCAST), fp_flush_icache(FP_BROADCAST))
#else
#define BROADCAST(asid) smp_call_function(flush, NULL, 0)
#endif
void fp_setup(void) {
  for (int i = 0; i < 2; i++) {
    root[i] = fp_alloc_table("root");
    page[i] = fp_alloc_page("page");
    pte[i] = fp_map(root[i], VA, page[which % 7 ? i : 0],
                    FP_READ | FP_EXEC | (which % 7 ? 0 : FP_GLOBAL));
    pmd[i] = fp_slot(root[i], 1, VA);
  }
  if (which % 5 == 0 && fp_choose(2)) cpumask_set_cpu(1, &mask);
}
)";

class SplitGenerator : public Grammar {
 public:
  using Grammar::Grammar;

 private:
  enum class Theme : std::uint8_t { data, assertions, spins, translations };

  std::string program(const std::string& name) override {
    name_ = name;
    theme_ = static_cast<Theme>(std::min<std::uint64_t>(below(5), 3));
    std::string text = "static void " + name + "_handler(void *unused) { unsigned int r = 0;\n" +
                       expand("@s") + "results[ME] = r; }\n";
    text += "static void " + name + "(unsigned int cpu) { unsigned int r = 0;\n";
    if (theme_ == Theme::translations)
      text += "cpumask_set_cpu(cpu, &mask); fp_load_root(root[0], 1, 0);\n";
    for (const std::string cpu : {"0", "1", "2"}) {
      text += "if (cpu == " + cpu + ") {\n" +
              expand(cpu == "2" ? "@t" : pick({"@t @t", "@t @t @t"})) + "}\n";
    }
    if (theme_ == Theme::translations && below(2) == 0)
      text += "fp_load_root(root[0], 1, 0); fp_enter_user(root[0]);\n";
    return text + "results[cpu] = r; }\n";
  }

  std::string anywhere() {
    if (below(3) == 0) {
      return pick({"@p = @n;", "NOTE(@p);", "NOTE(xchg(&@p, @n));", "NOTE(cmpxchg(&@p, @n, @n));",
                   "@p ^= 1;", "mm.x = r;", "NOTE(mm.x);"});
    }
    if (below(12) == 0) {
      return pick({"@m.bits[0] = (@m.bits[0] + 1) & EVERYONE;", "NOTE(cmpxchg(@m.bits, 1, 2));",
                   "@m.bits[0] = ~0UL;", "*(unsigned char *)&@m = 1;", "change_bit(9, @m.bits);",
                   "NOTE(__atomic_fetch_nand(@m.bits, 1, __ATOMIC_RELAXED) & 3);"});
    }
    return pick({"cpumask_set_cpu(@c, &@m);", "cpumask_set_cpu(ME, &@m);",
                 "cpumask_clear_cpu(@c, &@m);", "__cpumask_set_cpu(@c, &@m);",
                 "NOTE(cpumask_test_cpu(@c, &@m));", "NOTE(cpumask_test_and_clear_cpu(@c, &@m));",
                 "NOTE(cpumask_test_and_set_cpu(@c, &@m));", "cpumask_setall(&@m);",
                 "cpumask_clear(&@m);", "NOTE(cpumask_weight(&@m));", "cpumask_copy(&@m, &@m);",
                 "NOTE(cpumask_andnot(&@m, &@m, cpumask_of(@c)));", "NOTE(xchg(@m.bits, 2));",
                 "if (cpumask_test_cpu(ME, &@m) && @b) fp_cover(\"seen\");"});
  }

  std::string spin() {
    return pick({"while (@b) cpu_relax();", "while (@b && @b) {}", "while (@b) synchronize_rcu();",
                 "while (@b) fp_firmware_call(0, flush, NULL);",
                 "while (@b) cpumask_set_cpu(@c, &@m);", "while (@b && fp_repeat()) {}",
                 "spin_lock(&per_cpu(own_lock, @c)); @s spin_unlock(&per_cpu(own_lock, @c));",
                 ("local_irq_disable(); smp_call_function_many(&@m, @h, NULL, 1); "
                  "local_irq_enable();"),
                 "rcu_read_lock(); while (@b) {} rcu_read_unlock();"});
  }

  std::string translation() {
    return pick({"fp_load_root(root[@i], @a, FP_FLUSH);", "fp_load_root(root[1], 2, 0);", "@l",
                 "fp_load_root(root[0], 1, 0); fp_enter_user(root[0]); @s fp_leave_user();",
                 "fp_load_root(root[1], @a, 0); @l fp_enter_user(root[1]); fp_leave_user();",
                 "fp_load_root(NULL, 0, 0); flush(NULL); cpumask_clear_cpu(ME, &mask);",
                 "fp_write_code(page[0]); @f fp_promise(root[0]);",
                 "fp_retire(root[0], VA); *pte[0] = 0; @f fp_promise(root[0]);",
                 "fp_retire(root[0], VA); *pte[0] = fp_pte(page[1], FP_READ); @f fp_promise(NULL);",
                 ("if (xchg(pte[1], 0)) { @f fp_free_page(page[1]); NOTE(fp_alloc_page(\"new\") == "
                  "page[1]); }"),
                 "{ void *t = fp_pte_page(xchg(pmd[@i], 0)); @f if (t && @b) fp_free_page(t); }"});
  }

  std::string themed() {
    if (theme_ == Theme::translations && below(4) != 0) return translation();
    if (theme_ == Theme::spins && below(2) == 0) return spin();
    if (theme_ == Theme::assertions && below(3) == 0) return "fp_assert(!(@b && @b));";
    if (below(2) == 0) return "@s";
    return pick({"smp_call_function_many(&@m, @h, NULL, 1);", "fp_send_ipi(@c, @h, NULL);",
                 "smp_call_function_single(@c, @h, NULL, 0);", "synchronize_rcu();",
                 "fp_firmware_call(@m.bits[0] & EVERYONE, @h, NULL);",
                 "spin_lock_irq(&lock); @s @s spin_unlock_irq(&lock);",
                 "rcu_read_lock(); @s rcu_read_unlock();", "fp_assume(!(@b && @b)); @s",
                 "while (fp_repeat()) change_bit(@c, @m.bits);",
                 "{ unsigned int i; for_each_cpu(i, &@m) per_cpu(cell, i) = 1; }"});
  }

  std::string rule(char letter) {
    switch (letter) {
      case 'c': return pick({"ME", "NEXT", "0", "1"});
      case 'm': return pick({"mask", "mask", "mm.masks[1]"});
      case 'p': return pick({"per_cpu(cell, @c)", "per_cpu(cell, @c)", "per_cpu(pair, @c).high"});
      case 'n': return pick({"0", "1", "1"});
      case 'b':
        return pick({"cpumask_test_cpu(@c, &@m)", "!cpumask_empty(&@m)", "@p == 1",
                     "!cpumask_test_cpu(NEXT, &mask)"});
      case 'h': return name_ + "_handler";
      case 'i': return pick({"0", "1"});
      case 'a': return pick({"1", "2", "2"});
      case 'l':
        return pick({"flush(NULL);", "fp_flush_tlb(@a, FP_ALL, 0);", "fp_flush_tlb(@a, VA, 0);",
                     "fp_flush_tlb(FP_ALL, VA, 0);"});
      case 'f':
        return pick({"on_each_cpu(flush, NULL, 1);", "on_each_cpu_mask(&mask, flush, NULL, 1);",
                     "fp_firmware_call(EVERYONE, flush, NULL);",
                     "on_each_cpu(flush_leaf, NULL, 1);",
                     "on_each_cpu_mask(cpumask_of(0), flush, NULL, 1);", "BROADCAST(@a);",
                     "BROADCAST(FP_ALL); fp_flush_wait();", "BROADCAST(1); @s fp_flush_wait();"});
      case 's': return anywhere();
      default: return themed();
    }
  }

  std::string symbol(char letter, unsigned /*depth*/) override {
    return expand(rule(letter)) + (letter == 't' ? "\n" : "");
  }

  std::string name_;
  Theme theme_ = Theme::data;
};

}  // namespace

std::string generate_split_programs(std::uint64_t seed, unsigned count) {
  return split_prelude + SplitGenerator(seed).programs(count) +
         final_covers(
             "mask.bits[0] + 8 * mm.masks[1].bits[0] + 5 * mm.x + 3 * per_cpu(cell, 0) +\n"
             "7 * per_cpu(cell, 1) + 13 * results[0] + 29 * results[1] + 37 * results[NR_CPUS - 1]",
             127);
}

}  // namespace flushproof::test
