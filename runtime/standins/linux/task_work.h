/* Stand-in: no task has work or signals pending, so a run that adds some fails. */
#define task_work_add(task, work, notify) BUG()
#define force_sig(signal) BUG()
