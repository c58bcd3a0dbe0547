/* Stand-in: a mutex can be declared, but not taken. */
#ifndef FP_STANDIN_MUTEX_H
#define FP_STANDIN_MUTEX_H

struct mutex {
};

#define mutex_init(mutex) ((void)0)

#endif
