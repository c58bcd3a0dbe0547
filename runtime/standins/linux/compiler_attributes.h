/* Stand-in: hints to the compiler and to sanitisers, which change no meaning. */
#define asmlinkage
#define fallthrough
#define noinline
#define noinline_for_stack
#define noinstr
#define notrace
#define __always_unused
#define __attribute_const__
#define __bitwise
#define __cold
#define __flatten
#define __force
#define __iomem
#define __must_check
#define __no_kcsan
#define __no_sanitize_address
#define __nocfi
#define __noreturn
#define __pure
#define __used
#define __user
#define __visible
#define __acquires(lock)
#define __must_hold(lock)
#define __releases(lock)
#define __printf(format, first)
#define __section(name)
#define ASSERT_EXCLUSIVE_ACCESS(variable) ((void)0)
#define ASSERT_EXCLUSIVE_WRITER(variable) ((void)0)
#define OPTIMIZER_HIDE_VAR(variable) ((void)0)
#define barrier_data(pointer) ((void)(pointer))
#define data_race(expression) (expression)
#define READ_ONCE_NOCHECK READ_ONCE

/* These do. */
#define __aligned(bytes) __attribute__((aligned(bytes)))
#define __cleanup(function) __attribute__((cleanup(function)))
#define __packed __attribute__((packed))
#define __weak __attribute__((weak))
#define unreachable() __builtin_unreachable()
