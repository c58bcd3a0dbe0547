/* Tasks, and what the scheduler does with their address spaces. */

static struct signal_struct process;
static FP_GHOST FP_PER_CPU struct task_struct *running, *idle, *beneath;
static FP_GHOST struct task_struct *moving;

struct task_struct *fp_new_task(struct mm_struct *mm)
{
	struct task_struct *task = allocate(sizeof(*task), __GFP_ZERO);

	task->mm = task->active_mm = mm;
	task->flags = mm ? 0 : PF_KTHREAD;
	task->signal = &process;
	task->group_leader = task;
	task->cpus_ptr = cpu_possible_mask;
	task->nr_cpus_allowed = FP_CPUS;
	return task;
}

struct task_struct *fp_task_on(unsigned int cpu)
{
	return ON(cpu, running);
}

static void set_current(unsigned int cpu, struct task_struct *task)
{
	ON(cpu, running) = task;
	if (task_thread_info(task)->cpu != cpu)
		task_thread_info(task)->cpu = cpu;
	load_task(cpu, task);
}

/* R24: the barrier is the scheduler's. A kernel thread borrows the mm that it finds. */
void fp_switch_to(struct task_struct *next)
{
	struct task_struct *prev = current;
	struct mm_struct *loaded = prev->active_mm;
	unsigned long flags;

	local_irq_save(flags);
	smp_mb();
	if (next->mm) {
		switch_mm_irqs_off(loaded, next->mm, next);
	} else {
		enter_lazy_tlb(loaded, next);
		if (prev->mm)
			mmgrab(loaded);
	}
	if (!prev->mm)
		prev->active_mm = NULL;
	next->active_mm = next->mm ?: loaded;
	finish_switch();
	set_current(fp_builtin_cpu(), next);
	local_irq_restore(flags);
	if (next->mm && !prev->mm)
		mmdrop(loaded);
}

static void leave_cpu(void)
{
	struct task_struct *next = HERE(beneath) ?: HERE(idle);

	moving = current;
	HERE(beneath) = NULL;
	fp_switch_to(next);
}

static void take_cpu(void)
{
	HERE(beneath) = current;
	fp_switch_to(moving);
}

void fp_begin_moving(void)
{
	fp_migratable(IS_ENABLED(CONFIG_PREEMPTION) ? 2 : 0, leave_cpu, take_cpu);
}

void fp_end_moving(void)
{
	fp_migratable(0, NULL, NULL);
	if (HERE(beneath) && HERE(beneath) != HERE(idle))
		fp_switch_to(HERE(beneath));
}
