/* Stand-in: no page belongs to a file. */
#define shmem_mapping(mapping) false
