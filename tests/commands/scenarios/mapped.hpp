// Scenarios about one mapping, which CPU 0 changes.
#pragma once

#include "tests/support/command.hpp"

namespace flushproof::test {

inline constexpr const char* holds_then_stale = "holds, violated:stale-tlb";
inline constexpr const char* holds_then_assertion = "holds, violated:assertion";

/// `slot` maps VA to `page`, with RIGHTS. Every CPU has loaded `root` with ASID 1 before CPU 0 runs
/// `code`. Then all are in user mode.
inline std::string mapped(const std::string& code, const std::string& first = "") {
  return first + R"c(
    #ifndef VA
    #define VA 0x200000UL
    #endif
    #ifndef RIGHTS
    #define RIGHTS (FP_READ | FP_WRITE)
    #endif
    #ifndef PAGE
    #define PAGE fp_alloc_page("page")
    #endif
    #define DO(text, ...) asm volatile(text :: __VA_ARGS__)
    static void *root; static char *page; static fp_pte_t *slot;
    void fp_setup(void) {
      root = fp_alloc_table("root");
      page = PAGE;
      slot = fp_map(root, VA, page, RIGHTS);
    }
    void fp_main(unsigned cpu) {
      fp_load_root(root, 1, 0);
      if (cpu == 0) { )c" +
         code + R"c( }
      fp_enter_user(root);
    })c";
}

/// It clears the slot, runs `flush`, and promises.
inline std::string unmapped(const std::string& flush, const std::string& first = "") {
  return mapped("fp_retire(root, VA); *slot = 0; " + flush + "; fp_promise(root);", first);
}

}  // namespace flushproof::test
