#ifndef KERNEL_TYPES_H
#define KERNEL_TYPES_H

#include <stdatomic.h>
#include <stdint.h>

/* Linux has these names too, with other meanings. <flushproof/core.h> has none of them. */
typedef _Atomic uint64_t atomic_t;
typedef uint64_t cpumask_t;
typedef uint64_t pte_t;

typedef uintptr_t vaddr_t;
typedef unsigned int hart_t;

#define MAX_HARTS 4
#define HART_BIT(hart) ((cpumask_t)1 << (hart))

#endif
