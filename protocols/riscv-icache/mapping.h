/* Maps the page of text executable through a tree's flush_icache_pte(). In 6.1 that takes no mm. */
static void set_pte_at(struct mm_struct *mm, fp_pte_t *slot, fp_pte_t value)
{
	if (__builtin_types_compatible_p(typeof(flush_icache_pte), void(pte_t)))
		((void (*)(pte_t))flush_icache_pte)(__pte(value));
	else
		((void (*)(struct mm_struct *, pte_t))flush_icache_pte)(mm, __pte(value));
	WRITE_ONCE(*slot, value);
}
