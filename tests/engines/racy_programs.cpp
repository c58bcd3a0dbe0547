// Programs whose outcomes depend on the memory model.
#include "tests/engines/grammar.hpp"
#include "tests/engines/programs.hpp"

namespace flushproof::test {
namespace {

// The symbols:
//   p, q the variables that this CPU mostly writes, and mostly reads    v either    n a number
//   w a write    r a read    a either    b a barrier, or none    o an access to the CPU's own cell
//   l a critical section    g a use of what lock_a guards    G the same for lock_b
//   h a handler    k a hook of a move    t a statement of the theme
//   c a change to a mapping or to code    f a shootdown, right or wrong

constexpr const char* racy_prelude = R"(#include <flushproof.h>
FP_GHOST unsigned int which;
static unsigned long x, y, under_a, under_b, own[NR_CPUS], *pointer = &x;
static union { unsigned int whole; unsigned short half[2]; unsigned char byte[4]; } word;
static unsigned long results[NR_CPUS], handled[NR_CPUS];
static FP_GHOST unsigned int ghost;
static DEFINE_SPINLOCK(lock_a);
static DEFINE_SPINLOCK(lock_b);
static struct rcu_head heads[NR_CPUS];
#define ME smp_processor_id()
#define NEXT ((ME + 1) % NR_CPUS)
#define NOTE(value) (r = (3 * r + (value)) % 61)
)";

constexpr const char* racy_pages = R"(static void *root, *text;
static fp_pte_t *pte;
static void flush(void *unused) { fp_flush_tlb(FP_ALL, FP_ALL, 0); fp_flush_icache(0); }
#ifdef __aarch64__
#define BROADCAST (fp_flush_tlb(1, FP_ALL, FP_BROADCAST), fp_flush_icache(FP_BROADCAST), fp_flush_wait())
#else
#define BROADCAST smp_call_function(flush, NULL, 0)
#endif
void fp_setup(void) {
  root = fp_alloc_table("root");
  pte = fp_map(root, 0x1000, text = fp_alloc_page("text"), FP_READ | FP_EXEC);
}
)";

class RacyGenerator : public Grammar {
 public:
  RacyGenerator(std::uint64_t seed, Feature feature) : Grammar(seed), feature_(feature) {}

 private:
  enum class Shape : std::uint8_t { store_buffering, message, load_buffering, any };

  std::string program(const std::string& name) override {
    name_ = name;
    shape_ = static_cast<Shape>(below(4));
    is_first_ = false;
    std::string text = "static void " + name + "_handler(void *unused) { unsigned long r = 0;\n" +
                       expand(handler_body()) + "\nhandled[ME] = r; }\n";
    text += "static void " + name + "_hook(void) { " + name + "_handler(NULL); }\n";
    text += "static void " + name + "(unsigned int cpu) { unsigned long r = 0;\n";
    for (const std::string cpu : {"0", "1"}) {
      is_first_ = cpu == "0";
      text += "if (cpu == " + cpu + ") {\n" + expand(task()) + "\n}\n";
    }
    return text + expand("if (cpu == 2) { @a @b @r }\nresults[cpu] = r; }\n");
  }

  std::string handler_body() {
    if (feature_ == Feature::locks_and_handlers)
      return pick({"spin_lock(&lock_a); @g spin_unlock(&lock_a);", "@g", "@r", "@w"});
    return pick({"@r", "@r", "@w", "@w @b @r", "@r @b @r", "@o"});
  }

  /// Most programs are built around one of the three classic races, or few would show one.
  std::string task() {
    if (feature_ == Feature::caches) return is_first_ ? "@c" : user();
    const bool moves = feature_ == Feature::moves && (is_first_ || below(8) == 0);
    const std::string start = moves ? "fp_migratable(1, @k, @k); " : "";
    const std::string middle =
        feature_ == Feature::moves ? pick({"@t", ""}) : pick({"@t", "@t", "@b"});
    switch (shape_) {
      case Shape::store_buffering:
        return start + pick({"@p = 1;", "@w"}) + middle + pick({"NOTE(@q);", "@r"});
      case Shape::message:
        if (is_first_)
          return start + "x = 1;" + middle + pick({"y = 1;", "y = 1; x = 2;", "y = 1; @w"});
        return start + pick({"NOTE(y);", "NOTE(y);", "@r NOTE(y);"}) + middle +
               pick({"NOTE(x);", "@r"});
      case Shape::load_buffering:
        return start + pick({"NOTE(@q);", "NOTE(@q);", "@r"}) + middle +
               pick({"@p = 1;", "@p = 1;", "@w", "if (r) @p = 2; else @p = 1;",
                     "(&@p)[r >> 8] = 1;"});
      default: return start + pick({"@t", "@w @t", "@t @r", "@t @t", "@r @w", "@a @t @a"});
    }
  }

  /// It flushes for itself if it sees x, which the other CPU sets.
  static std::string user() {
    return "fp_load_root(root, 1, 0); y = 1; @b if (x) { @b flush(NULL); } fp_enter_user(root);";
  }

  std::string change() {
    return pick({"fp_retire(root, 0x1000); *pte = 0;", "fp_retire(root, 0x1000); xchg(pte, 0);",
                 "fp_write_code(text);"}) +
           pick({" @b @f", " smp_mb(); @f", " @b x = 1; @b if (y) { @f }",
                 " smp_mb(); x = 1; smp_mb(); if (y) { @f }"}) +
           " fp_promise(root);";
  }

  std::string themed() {
    switch (feature_) {
      case Feature::accesses: return pick({"@b", "@b", "@a", "@a @b", "@b @a"});
      case Feature::locks: return "@l";
      case Feature::locks_and_handlers:
        return pick({"@l", "@l", "fp_send_ipi(NEXT, @h, NULL); @l"});
      case Feature::requests:
        return pick({"@b fp_send_ipi(NEXT, @h, NULL);", "wmb(); fp_send_ipi(NEXT, @h, NULL);",
                     "fp_send_ipi(ME, @h, NULL);", "smp_call_function(@h, NULL, 1);",
                     "smp_call_function_single(NEXT, @h, NULL, 0);",
                     "local_irq_disable(); @a @b @a local_irq_enable();", "@b"});
      case Feature::firmware:
        return pick({"@b fp_firmware_call(BIT(NEXT), @h, NULL);", "@b", "@l",
                     "local_irq_disable(); @a @a local_irq_enable();"});
      case Feature::grace_periods:
        return pick({"synchronize_rcu();", "synchronize_rcu();", "@r @w",
                     "rcu_read_lock(); @a @a rcu_read_unlock();", "@l"});
      case Feature::callbacks:
        return pick({"if (!heads[cpu].func) call_rcu(&heads[cpu], (void *)@h);",
                     "if (!heads[cpu].func) call_rcu(&heads[cpu], (void *)@h);",
                     "rcu_read_lock(); @a @a rcu_read_unlock();",
                     "local_irq_disable(); @r @w local_irq_enable();"});
      case Feature::spins:
        return pick({"while (!@q) cpu_relax();", "while (!smp_load_acquire(&@q)) {} @r",
                     "while (@q == 1 && @p) {}", "@p = 1; @b while (@q == 1) {} @p = 0;",
                     "while (xchg_relaxed(&under_a, 1)) {} @a @b under_a = 0;",
                     "@p = 1; @p = 2; @p = 1;", "@p = 1;", "@p = 1; @l"});
      default:
        return pick({"NOTE(ME); @o", "preempt_disable(); @o @a preempt_enable();", "@a", "@l", "@o",
                     "while (@q == 1) cpu_relax();"});
    }
  }

  std::string section() {
    return pick({"spin_lock(&lock_a); @g spin_unlock(&lock_a);",
                 "spin_lock(&lock_a); @g @a spin_unlock(&lock_a);",
                 "spin_lock(&lock_b); @a @G spin_unlock(&lock_b);",
                 "spin_lock_irq(&lock_a); @g spin_unlock_irq(&lock_a);",
                 "spin_lock_irq(&lock_a); @a @g spin_unlock_irq(&lock_a);",
                 "spin_lock_irq(&lock_b); @G spin_unlock(&lock_b); @a local_irq_enable();",
                 ("spin_lock(&lock_a); spin_lock(&lock_b); @g spin_unlock(&lock_a); @G "
                  "spin_unlock(&lock_b);"),
                 ("spin_lock(&lock_b); @G spin_lock(&lock_a); @g spin_unlock(&lock_a); "
                  "spin_unlock(&lock_b);"),
                 "if (spin_trylock(&lock_a)) { @g spin_unlock(&lock_a); } else NOTE(2);",
                 "spin_lock(&lock_a); @g @g spin_unlock(&lock_a); @g"});
  }

  std::string write() {
    if (below(2) == 0) return "@p = @n;";
    return pick({"@v = @n;", "smp_store_release(&@v, @n);", "@v = (r + 1) % 3;", "set_bit(1, &@v);",
                 "NOTE(xchg_relaxed(&@p, @n));", "NOTE(xchg_release(&@p, @n));",
                 "__atomic_store_n(&@p, @n, __ATOMIC_SEQ_CST);", "word.half[1] = @n;",
                 "word.byte[0] = @n;", "word.whole = 0x10001;", "y = 1; @b pointer = &y;",
                 "ghost = @n;"});
  }

  std::string read() {
    if (below(2) == 0) return "NOTE(@q);";
    return pick({"NOTE(@v);", "NOTE(smp_load_acquire(&@v));", "NOTE(cmpxchg(&@q, @n, 0));",
                 "NOTE(cmpxchg_acquire(&@v, 0, @n));", "NOTE((&@q)[@p >> 8]);",
                 "NOTE(__atomic_load_n(&@q, __ATOMIC_SEQ_CST));", "NOTE(*READ_ONCE(pointer));",
                 "NOTE(word.whole);", "NOTE(word.half[1]); NOTE(word.byte[0]);", "NOTE(ghost);",
                 "own[ME] = @p; NOTE((&@q)[own[ME] >> 8]);"});
  }

  std::string rule(char letter) {
    switch (letter) {
      case 'p': return is_first_ ? "x" : "y";
      case 'q': return is_first_ ? "y" : "x";
      case 'v': return pick({"x", "y"});
      case 'n': return pick({"1", "1", "2"});
      case 'w': return write();
      case 'r': return read();
      case 'a': return pick({"@w", "@r"});
      case 'b': return pick({"", "", "", "smp_mb();", "smp_rmb();", "smp_wmb();", "wmb();", "@o"});
      case 'o':
        return pick({"own[ME] ^= 1;", "smp_store_release(&own[ME], 1);", "xchg(&own[ME], 1);",
                     "NOTE(smp_load_acquire(&own[ME]));", "NOTE(xchg_relaxed(&own[ME], 2));"});
      case 'l': return section();
      case 'g': return pick({"NOTE(under_a);", "NOTE(under_a++);", "under_a = @n;"});
      case 'G': return pick({"NOTE(under_b);", "NOTE(under_b++);", "NOTE(under_b++); @g"});
      case 'h': return name_ + "_handler";
      case 'k': return pick({"NULL", "NULL", name_ + "_hook"});
      case 'c': return change();
      case 'f':
        return pick(
            {"on_each_cpu(flush, NULL, 1);", "fp_firmware_call(3, flush, NULL);", "BROADCAST;"});
      default: return themed();
    }
  }

  std::string symbol(char letter, unsigned /*depth*/) override {
    return expand(rule(letter)) + (letter == 't' ? "\n" : "");
  }

  Feature feature_;
  Shape shape_ = Shape::any;
  std::string name_;
  bool is_first_ = false;
};

}  // namespace

std::string generate_racy_programs(std::uint64_t seed, unsigned count, Feature feature) {
  return std::string(racy_prelude) + (feature == Feature::caches ? racy_pages : "") +
         RacyGenerator(seed, feature).programs(count) +
         final_covers(
             "x + 4 * y + 16 * under_a + 37 * under_b + word.whole + 19 * results[0] +\n"
             "53 * results[1] + 71 * results[NR_CPUS - 1] + 11 * own[0] + 13 * own[1] +\n"
             "17 * handled[0] + 41 * handled[1]",
             127);
}

}  // namespace flushproof::test
