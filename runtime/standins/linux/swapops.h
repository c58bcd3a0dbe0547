/* Stand-in: nothing is swapped or migrated. */
#define is_pmd_migration_entry(pmd) false
