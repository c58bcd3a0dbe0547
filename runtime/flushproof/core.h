/*
 * The scenario API: see docs/scenarios.md. It declares only fp_ and FP_ names, so a kernel with its
 * own types can include it. Most of its functions and constants are listed in primitives.def.
 */
#ifndef FP_CORE_H
#define FP_CORE_H

#include <flushproof/builtins.h>

/* Yours. */
void fp_setup(void);		/* optional: runs first, alone */
void fp_main(unsigned int cpu); /* runs on every CPU, with IRQs on */
void fp_final(void);		/* optional: runs once all have returned */

/* Marks a scenario's own variable: accessing it is no step. */
#define FP_GHOST __attribute__((annotate("fp_ghost")))

/* Marks a variable without an initialiser as one that does not begin as 0, such as a heap. */
#define FP_UNINITIALISED __attribute__((annotate("fp_uninitialised")))

/* Marks a function as the meaning of the inline assembly that has exactly this template. */
#define FP_ASM(text) __attribute__((used, annotate("fp_asm:" text)))

/* Marks a function as taking the place of every function of that name, static ones too. */
#define FP_REPLACES(name) __attribute__((used, annotate("fp_replaces:" #name)))

/* The kernel's address of every page, table and page-aligned variable is this much above its own.
 */
#define FP_DIRECT_MAP(offset) __attribute__((used)) const long fp_direct_map = (offset)

/* Loads and stores of these bytes go through the page tables. `start` must be a constant. */
#define FP_TRANSLATED(start, size) FP_NUMBERED_RANGE(start, size, __COUNTER__)
#define FP_NUMBERED_RANGE(start, size, n) FP_RANGE(start, size, n)
#define FP_RANGE(start, size, n)                                                     \
	static const void *const fp_range_##n[]                                      \
		__attribute__((used, annotate("fp_translated"))) = {(void *)(start), \
								    (void *)(size)}

/* Names files of a --tree, with spaces between them, that are linked from the start. */
#define FP_LINK(files) FP_NOTE("fp_link:" files, __COUNTER__)
/* Names files of a --tree that are never linked, as the scenario stands for them. */
#define FP_NEVER_LINK(files) FP_NOTE("fp_never_link:" files, __COUNTER__)
#define FP_NOTE(text, number) FP_NUMBERED_NOTE(text, number)
#define FP_NUMBERED_NOTE(text, n) \
	static const char fp_note_##n __attribute__((used, annotate(text)))

#ifndef FP_SOLVER
#define FP_SOLVER 0 /* 1 with --engine z3 */
#endif

#ifndef FP_TREE
#define FP_TREE 0 /* 1 with --tree */
#endif

#define FP_ALL (~0UL) /* every ASID, or every address */

#ifndef FP_LEVELS
#define FP_LEVELS 2
#endif
/* How the checker learns it, wherever it was defined. */
__attribute__((used)) static const long fp_levels = FP_LEVELS;

/* Aligned, contiguous pages for a leaf at that level. Each 4 KiB piece can be mapped alone. */
static inline void *fp_alloc_large(const char *name, unsigned int level)
{
	return fp_builtin_alloc_large(name, 9 * level);
}

/* This CPU accesses va now, for FP_READ, FP_WRITE or FP_EXEC. False if that faults. */
static inline _Bool fp_access(unsigned long va, unsigned int right)
{
	return fp_builtin_translate(va, right, fp_choose(FP_WAYS), 0);
}

/* These are C, in runtime.c. */
void fp_send_ipi(unsigned int cpu, void (*fn)(void *), void *arg);
void fp_firmware_call(unsigned long cpus, void (*fn)(void *), void *arg);
void fp_migratable(unsigned int moves, void (*out)(void), void (*in)(void));

#endif
