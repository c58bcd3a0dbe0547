/* Stand-in: there are no modules. */
#define EXPORT_PER_CPU_SYMBOL(name)
#define EXPORT_PER_CPU_SYMBOL_GPL(name)
#define EXPORT_SYMBOL(name)
#define EXPORT_SYMBOL_GPL(name)
