// A made-up kernel, whose Makefile answers the few goals that flushproof gives Kbuild.
#pragma once

#include "tests/commands/review/reviewed.hpp"

namespace flushproof::test {

class MadeUpTree : public testing::Test {
 public:
  MadeUpTree() {
    // Each "select NAME" of Kconfig sets an option. Like the real one, it runs what that file
    // expands.
    folder.write("linux/Makefile", R"(VERSION = 6
PATCHLEVEL = 99
SUBLEVEL = 1
.RECIPEPREFIX = >
$(eval expanded := $(subst $(eval) , ,$(strip $(file < Kconfig))))
allnoconfig olddefconfig:
> test ! -e .config
> echo $@ >>$(dir $(realpath Makefile))../configured
> sed -n 's/^\tselect \(.*\)/CONFIG_\1=y/p' Kconfig >>$(O)/.config
prepare0:
> mkdir -p $(O)/include/config $(O)/include/generated
> sed -n 's/^\(CONFIG_.*\)=y/#define \1 1/p' $(O)/.config >$(O)/include/generated/autoconf.h
> printf '\tKconfig \\\n' >$(O)/include/config/auto.conf.cmd
FLAGS = --target=riscv64-linux-gnu -I$(CURDIR)/include -include include/generated/autoconf.h
.PHONY: mm/
mm/:
> $(foreach c,$(wildcard mm/*.c),$(newline)clang -Wp,-MMD,d $(FLAGS) -c -o $(c:.c=.o) $(CURDIR)/$c)
define newline


endef
)");
    folder.write("linux/Kconfig", "config ARCH\n\tselect ATOMIC\n");
    folder.write("linux/arch/riscv/include/asm/page.h", "");
    folder.write("linux/include/linux/step.h", "#define STEP 1\n");
    folder.write("linux/mm/count.c", source);
    folder.write("mine/kernel.c", "#error the tree takes the place of this file\n");
    folder.write("mine/tree.c", "#include <flushproof/core.h>\nextern int users;\n");
    folder.write("mine/scenario.c", R"(#include "kernel.c"
      void ENTRY(void);
      void fp_main(unsigned int cpu) { ENTRY(); }
      void fp_final(void) { fp_assert(users == 2); })");
  }

  /// With a cache of the test's own.
  [[nodiscard]] Finished run(const Words& arguments, const Words& environment = {}) const {
    return run_program(Words{"env", "XDG_CACHE_HOME=" + (folder.path() / "cache").string()} +
                           environment + Words{FLUSHPROOF_BINARY} + arguments,
                       {folder.path()});
  }

  /// Both CPUs call it.
  [[nodiscard]] Finished enter(const std::string& function, const std::string& more = "",
                               const Words& environment = {}) const {
    return run(words_of("check mine --tree linux --memory sc --json -D ENTRY=" + function) +
                   words_of(more),
               environment);
  }

  /// Of a patch that changes the first `from` of a file, as "--patch FILE".
  std::string patch(const std::string& file, const std::string& from, const std::string& to) {
    const std::string text = read_file(folder.path() / "linux" / file);
    return "--patch " + folder.write("patch", diff_of(text, edited(text, from, to), file));
  }

  [[nodiscard]] Reviewed review(const std::string& more) const {
    return Reviewed(
        run(words_of("review mine --tree linux --memory sc --json -D ENTRY=get " + more)));
  }

  Folder folder;
  std::string source = R"(#include <linux/step.h>
int users;
void elsewhere(void);
void get(void)
{
#ifdef CONFIG_ATOMIC
  __atomic_fetch_add(&users, STEP, __ATOMIC_RELAXED);
#else
  users += STEP;
#endif
}
void idle(void)
{
  asm volatile("wfi");
}
void delegate(void)
{
  elsewhere();
}
)";
};

}  // namespace flushproof::test
