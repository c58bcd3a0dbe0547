/* What the other CPUs do meanwhile. */

static struct mm_struct *other_mm;

/* Each CPU has these three to run. */
enum place { IN_MM, IN_OTHER_MM, LAZY, PLACES };
static struct task_struct *tasks[FP_CPUS][PLACES];

static void return_to_user(void)
{
	if (!current->mm)
		return;
	fp_load_user_asid();
	fp_enter_user(current->mm->pgd);
}

static void enter_kernel(void)
{
	fp_leave_user();
	fp_load_kernel_asid();
}

static void stay(unsigned int cpu)
{
}

static void run_next(struct task_struct *next)
{
	enter_kernel();
	fp_switch_to(next);
	return_to_user();
}

/* Any number of times. Nobody can come back to an mm whose last thread exits. */
static void switch_freely(unsigned int cpu)
{
	enum place first = tasks[cpu][IN_MM] ? IN_MM : IN_OTHER_MM;

	for (;;) {
		struct task_struct *next = tasks[cpu][first + fp_choose(PLACES - first)];

		if (next != current)
			run_next(next);
	}
}

static struct task_struct *newcomer;

/* A new process needs an ASID when none is left. Then the mm runs again. */
static void roll_over(unsigned int cpu)
{
	run_next(newcomer);
	if (tasks[cpu][IN_MM])
		run_next(tasks[cpu][IN_MM]);
}

/* Whatever becomes of the PTE, the kernel must come to know that the page was written. */
static void write_page(unsigned int cpu)
{
	if (!fp_access(AREA, FP_WRITE))
		return;
	fp_cover("a write dirties the page");
	enter_kernel();
	mb();
	mmap_write_lock(mm);
	fp_assert(pte_dirty(ptep_get(pte_offset_kernel(pmd_off(mm, AREA), AREA))) ||
		  PageDirty(page));
	mmap_write_unlock(mm);
	return_to_user();
}

static unsigned int pin_flags;

static void pin_page(unsigned int cpu)
{
	struct page *pinned;

	enter_kernel();
	if (get_user_pages_fast_only(AREA, 1, pin_flags, &pinned) == 1) {
		fp_cover("fast GUP pins the page");
		(void)READ_ONCE(*(char *)page_address(pinned));
		put_page(pinned);
	}
	return_to_user();
}
