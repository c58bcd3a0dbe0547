/* Stand-in: no CPU comes or goes. */
#define cpu_active cpu_online
#define cpu_active_mask cpu_online_mask
#define cpu_is_offline(cpu) (!cpu_online(cpu))
#define cpus_read_lock() might_sleep()
#define cpus_read_unlock() ((void)0)
#define lockdep_assert_cpus_held() ((void)0)
#define num_active_cpus num_online_cpus
