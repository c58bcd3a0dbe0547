/* Stand-in: no task has a flag set. */
enum { TIF_SPEC_IB = 9, TIF_SPEC_L1D_FLUSH };

#define read_task_thread_flags(task) 0UL
#define clear_ti_thread_flag(thread, flag) ((void)0)
