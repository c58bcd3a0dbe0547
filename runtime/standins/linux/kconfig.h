/* Stand-in: an option that is 1 pastes to a macro that adds an argument. */
#define FP_OPTION_IS_1 ,
#define FP_SECOND(first, second, ...) second
#define FP_PICK(...) FP_SECOND(__VA_ARGS__)
#define FP_OPTION(value) FP_PICK(FP_OPTION_IS_##value 1, 0, 0)
#define IS_ENABLED(option) FP_OPTION(option)
#define IS_BUILTIN IS_ENABLED
