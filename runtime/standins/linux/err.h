/* Stand-in: the last page of addresses stands for error numbers. */
#define ERR_PTR(error) ((void *)(long)(error))
#define PTR_ERR(pointer) ((long)(pointer))
#define IS_ERR_VALUE(value) ((unsigned long)(value) > -4096UL)
#define IS_ERR IS_ERR_VALUE
#define IS_ERR_OR_NULL(pointer) ((unsigned long)(pointer) - 1 >= -4096UL)
