/* Basic types and compiler helpers. */
#ifndef FP_KERNEL_COMPILER_H
#define FP_KERNEL_COMPILER_H

#include <flushproof/builtins.h>
#include <flushproof/core.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long long u64;
typedef signed char s8;
typedef short s16;
typedef int s32;
typedef long long s64;

#define __init
#define __percpu
#define __rcu
#define __read_mostly
#define __ro_after_init
#define __always_inline inline
#define __maybe_unused
#define ____cacheline_aligned
#define ____cacheline_aligned_in_smp

#define likely(condition) (!!(condition))
#define unlikely(condition) (!!(condition))
#define barrier() ((void)0)
#define cpu_relax() fp_builtin_relax()

#define FP_UNQUALIFIED(x) __typeof_unqual__(x)
#define READ_ONCE(x) (*(const volatile __typeof__(x) *)&(x))
#define WRITE_ONCE(x, value) ((void)(*(volatile __typeof__(x) *)&(x) = (value)))

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define container_of(pointer, type, member) ((type *)((char *)(pointer) - offsetof(type, member)))

/* A warning is a kernel bug too. */
#define BUG() fp_assert(false)
#define BUG_ON(condition) fp_assert(!(condition))
#define WARN_ON(condition)               \
	({                               \
		fp_assert(!(condition)); \
		false;                   \
	})
#define WARN_ON_ONCE(condition) WARN_ON(condition)
#define BUILD_BUG_ON(condition) _Static_assert(!(condition), #condition)

void *memcpy(void *to, const void *from, size_t size);
void *memmove(void *to, const void *from, size_t size);
void *memset(void *to, int byte, size_t size);
int memcmp(const void *a, const void *b, size_t size);

#endif
