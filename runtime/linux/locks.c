/* Locks, ordered as in R25. A task that would sleep for one waits on its CPU. */

FP_LINK("kernel/locking/spinlock.c");

/* A trylock that fails may be one plain load. Only on x86 is a cmpxchg that fails any more. */
#define LOOKS_FREE(word) (!IS_ENABLED(CONFIG_X86) || !READ_ONCE(*(word)))
#define LOCK_ORDER (IS_ENABLED(CONFIG_X86) ? FP_FULL : FP_ACQUIRE)

#define TAKE(word) fp_builtin_lock(word, sizeof(*(word)), LOCK_ORDER)
#define TRY(word)            \
	(LOOKS_FREE(word) && \
	 fp_builtin_compare_exchange(word, sizeof(*(word)), LOCK_ORDER, 0, 1) == 0)
#define DROP(word) fp_builtin_store(word, sizeof(*(word)), FP_UNLOCK, 0)

/* A spinlock begins with a word that is 0 when it is free. */
FP_REPLACES(do_raw_spin_lock) static void take_spinlock(int *lock)
{
	TAKE(lock);
}

FP_REPLACES(do_raw_spin_unlock) static void drop_spinlock(int *lock)
{
	DROP(lock);
}

FP_REPLACES(do_raw_spin_trylock) static int try_spinlock(int *lock)
{
	return TRY(lock);
}

FP_REPLACES(mutex_lock)
FP_REPLACES(mutex_lock_killable)
FP_REPLACES(mutex_lock_interruptible)
FP_REPLACES(down_write)
FP_REPLACES(down_write_killable)
static int take_alone(long *lock)
{
	TAKE(lock);
	return 0;
}

FP_REPLACES(mutex_trylock) FP_REPLACES(down_write_trylock) static int try_alone(long *lock)
{
	return TRY(lock);
}

FP_REPLACES(mutex_unlock) FP_REPLACES(up_write) static void drop_alone(long *lock)
{
	DROP(lock);
}

FP_REPLACES(__mutex_init)
FP_REPLACES(mutex_init_generic)
FP_REPLACES(__init_rwsem)
static void set_free(long *lock)
{
	*lock = 0;
}

/* In an rwsem's count, bit 0 is the writer's. */
#define READER 256
/* How many a task holds for reading. It is a statistic that only the scheduler would use. */
#define HELD (current->nvcsw)

FP_REPLACES(down_read_trylock) static int try_reading(long *count)
{
	for (long seen = 0, old; !(seen & 1); seen = old) {
		old = fp_builtin_compare_exchange(count, sizeof(long), LOCK_ORDER, seen,
						  seen + READER);
		if (old == seen) {
			HELD++;
			return 1;
		}
	}
	return 0;
}

FP_REPLACES(down_read)
FP_REPLACES(down_read_killable)
FP_REPLACES(down_read_interruptible)
static int begin_reading(long *count)
{
	while (!try_reading(count))
		fp_builtin_relax();
	return 0;
}

FP_REPLACES(up_read) static void end_reading(long *count)
{
	fp_assert(HELD-- > 0);
	fp_builtin_update(count, sizeof(long), FP_NO_RETURN_RELEASE, FP_OP_SUB, READER);
}

FP_REPLACES(downgrade_write) static void go_on_reading(long *count)
{
	HELD++;
	fp_builtin_store(count, sizeof(long), FP_RELEASE, READER);
}

/* Every waiter looks at its condition again. */
FP_REPLACES(schedule) FP_REPLACES(io_schedule) static void wait_a_while(void)
{
	fp_builtin_relax();
}
