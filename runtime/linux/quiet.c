/* What has no bearing on translations. Each does nothing, and gives 0. */

/* Statistics. */
FP_REPLACES(mod_node_page_state)
FP_REPLACES(__mod_node_page_state)
FP_REPLACES(mod_zone_page_state)
FP_REPLACES(__mod_zone_page_state)
FP_REPLACES(inc_node_page_state)
FP_REPLACES(dec_node_page_state)
FP_REPLACES(percpu_counter_add_batch)
FP_REPLACES(__percpu_counter_sum)
FP_REPLACES(__percpu_counter_init_many)
FP_REPLACES(__percpu_counter_init)
FP_REPLACES(percpu_counter_destroy_many)
/* No page is on an LRU list. */
FP_REPLACES(folio_add_lru)
FP_REPLACES(lru_add_drain)
FP_REPLACES(folio_mark_accessed)
/* Nothing collapses or splits a folio behind the scenes. */
FP_REPLACES(__khugepaged_enter)
FP_REPLACES(deferred_split_folio)
/* Nobody sleeps, so nobody needs waking. */
FP_REPLACES(should_resched)
FP_REPLACES(__cond_resched)
FP_REPLACES(dynamic_cond_resched)
FP_REPLACES(__SCT__cond_resched)
FP_REPLACES(dynamic_might_resched)
FP_REPLACES(__SCT__might_resched)
FP_REPLACES(rcuwait_wake_up)
FP_REPLACES(finish_rcuwait)
FP_REPLACES(__init_waitqueue_head)
FP_REPLACES(__wake_up)
/* All is allowed. */
FP_REPLACES(cap_mmap_addr)
FP_REPLACES(security_mmap_addr)
FP_REPLACES(security_mmap_file)
FP_REPLACES(security_file_mprotect)
FP_REPLACES(security_vm_enough_memory_mm)
/* A process has no files, futexes, devices or namespaces, and is not scheduled or profiled. */
FP_REPLACES(get_file_rcu)
FP_REPLACES(exit_aio)
FP_REPLACES(blk_start_plug)
FP_REPLACES(blk_finish_plug)
FP_REPLACES(futex_mm_init)
FP_REPLACES(futex_hash_free)
FP_REPLACES(mm_pasid_drop)
FP_REPLACES(nsproxy_cache_init)
FP_REPLACES(mm_init_cid)
FP_REPLACES(mm_init_sched)
FP_REPLACES(mm_destroy_sched)
FP_REPLACES(perf_event_mmap)
FP_REPLACES(_printk)
/* x86 has this one in assembly. */
FP_REPLACES(nop_func)
static long nothing(void)
{
	return 0;
}

FP_REPLACES(mem_cgroup_disabled) static bool has_no_cgroups(void)
{
	return true;
}

FP_REPLACES(panic) FP_REPLACES(__warn_printk) FP_REPLACES(warn_slowpath_fmt) static void fail(void)
{
	fp_assert(false);
}

/* A jump label reads its key's count. */
FP_REPLACES(static_key_enable) static void enable_key(struct static_key *key)
{
	atomic_set(&key->enabled, 1);
}

FP_REPLACES(static_key_disable) static void disable_key(struct static_key *key)
{
	atomic_set(&key->enabled, 0);
}

FP_REPLACES(static_key_count) static int read_key(struct static_key *key)
{
	return atomic_read(&key->enabled);
}

int percpu_counter_batch, oops_in_progress;
#ifdef CONFIG_VM_EVENT_COUNTERS
DEFINE_PER_CPU(struct vm_event_state, vm_event_states);
#endif

/* Time stands still. */
unsigned long volatile jiffies = INITIAL_JIFFIES;
