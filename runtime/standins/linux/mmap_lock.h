/* Stand-in: a spinlock, which readers can't share, so there is none for them. */
#define mmap_write_lock(mm) spin_lock(&(mm)->mmap_lock)
#define mmap_write_unlock(mm) spin_unlock(&(mm)->mmap_lock)
