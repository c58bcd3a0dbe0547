/* Stand-in: a scenario calls the initcalls that it wants, and there is no command line. */
#define __initconst
#define __initdata
#define __meminit
#define __meminitdata
#define __ref
#define early_initcall(function)
#define core_initcall(function)
#define postcore_initcall(function)
#define arch_initcall(function)
#define subsys_initcall(function)
#define fs_initcall(function)
#define device_initcall(function)
#define late_initcall(function)
#define early_param(name, function)
#define __setup(name, function)
#define core_param(name, variable, type, mode)
#define module_param(name, type, mode)
