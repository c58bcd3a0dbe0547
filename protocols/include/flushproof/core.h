/*
 * The scenario API: see docs/scenarios.md. It declares only fp_ and FP_ names, so a kernel with its
 * own types can include it.
 */
#ifndef FP_CORE_H
#define FP_CORE_H

/* Yours. */
void fp_setup(void);		/* optional: runs first, alone */
void fp_main(unsigned int cpu); /* runs on every CPU, with IRQs on */
void fp_final(void);		/* optional: runs once all have returned */

/* Steering the search. */
unsigned int fp_choose(unsigned int n); /* any of 0 .. n-1 */
_Bool fp_repeat(void);			/* either answer */
void fp_assume(_Bool condition);	/* if false, this run ends here */
void fp_assert(_Bool condition);
void fp_cover(const char *name); /* some run must get here */

/* Marks a scenario's own variable: accessing it is no step. */
#define FP_GHOST __attribute__((annotate("fp_ghost")))

/* Marks a function as the meaning of the inline assembly that has exactly this template. */
#define FP_ASM(text) __attribute__((used, annotate("fp_asm:" text)))

#ifndef FP_SOLVER
#define FP_SOLVER 0 /* 1 with --engine z3 */
#endif

#define FP_ALL (~0UL) /* every ASID, or every address */

#ifndef FP_LEVELS
#define FP_LEVELS 2
#endif
/* How the checker learns it, wherever it was defined. */
__attribute__((used)) static const long fp_levels = FP_LEVELS;

typedef unsigned long fp_pte_t; /* in the architecture's real format; 0 is invalid */
enum { FP_READ = 1, FP_WRITE = 2, FP_EXEC = 4, FP_GLOBAL = 8, FP_TABLE = 16 }; /* rights */
enum { FP_LEAF = 1, FP_BROADCAST = 2, FP_FLUSH = 4 };			       /* how */

/* Pages and tables. An address space is named by its root. */
void *fp_alloc_page(const char *name); /* zeroed; the last one freed, if any */
void *fp_alloc_table(const char *name);
void fp_free_page(void *page);
fp_pte_t fp_pte(void *page, unsigned int rights); /* FP_TABLE makes it a link to a table */
void *fp_pte_page(fp_pte_t pte);		  /* NULL if invalid */
fp_pte_t *fp_slot(void *table, unsigned int level, unsigned long va); /* level 0 is the leaf */
fp_pte_t *fp_map(void *root, unsigned long va, void *page, unsigned int rights); /* set-up only */

/* Hardware. Each is one step. */
void fp_load_root(void *root, unsigned long asid, unsigned int how);
void fp_flush_tlb(unsigned long asid, unsigned long va, unsigned int how);
void fp_flush_icache(unsigned int how);
void fp_flush_wait(void); /* DSB ISH */
void fp_send_ipi(unsigned int cpu, void (*fn)(void *), void *arg);
void fp_firmware_call(unsigned long cpus, void (*fn)(void *), void *arg);
void fp_write_code(void *page); /* this task retires the old code */

/* What counts as wrong. None of these orders or flushes anything. */
void fp_enter_user(void *root);
void fp_leave_user(void);
void fp_retire(void *root, unsigned long va); /* before a change */
void fp_promise(void *root);		      /* all that this task retired is now dead */

/* The machine. */
void fp_migratable(unsigned int moves, void (*out)(void), void (*in)(void));
unsigned int fp_core(unsigned int cpu);
_Bool fp_assumed(const char *name);

#endif
