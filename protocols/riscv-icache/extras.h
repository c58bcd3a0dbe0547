/*
 * Short races of a tree's other ways to flush, by IPI and through firmware. Hart 0 flushes once,
 * while the last hart is in the mm or joins it afterwards. No switch overlaps the flush.
 */
enum extra {
	NO_EXTRA,
	OWN_MM,
	WITH_ASIDS,
	OWN_HART,
	BY_DEBUGGER,
	EVERY_HART,
	ON_MAPPING,
	MOVING,
	EXTRA_COUNT
};

static FP_GHOST enum extra extra;
static FP_GHOST unsigned int harts_ready;
static fp_pte_t *text_pte;

static void plan_extra(void)
{
	static const char *const names[] = {"switches",	   "own-mm",	 "with-asids", "own-hart",
					    "by-debugger", "every-hart", "on-mapping", "moving"};
	bool uses_sbi = SBI;

	extra = EXTRAS == 2 ? 1 + fp_choose(EXTRA_COUNT - 1) : fp_choose(EXTRA_COUNT);
	fp_name_race(names[extra]);
	if (extra)
		uses_sbi = fp_assumed("firmware-fence-waits") && !fp_race("ipi") &&
			   (fp_name_race("sbi"), true);
	fp_boot((ASID || extra == WITH_ASIDS ? FP_HAS_ASIDS : 0) | (uses_sbi ? FP_HAS_SBI : 0));
	if (extra != ON_MAPPING)
		return;

	/* The page was clean, and then rewritten while nobody had it mapped. Both fault it in. */
	text_pte = fp_map(mm.pgd, 0x1000, NULL, 0);
	*text_pte = 0;
	set_bit(PG_dcache_clean, (unsigned long *)&virt_to_page(text)->flags);
	fp_write_code(text);
	flush_dcache_page(virt_to_page(text));
	fp_promise(NULL);
}

/* The barriers shut the gaps under weak memory, which are for the main runs to show. */
static void flush_once(void)
{
	static struct vm_area_struct area = {.vm_mm = &mm, .vm_flags = VM_READ | VM_EXEC};
	struct vm_area_struct *vma = &area;

	fp_write_code(text);
	if (extra == EVERY_HART) {
		flush_icache_range(0x1000, 0x2000);
	} else {
		smp_mb();
		/* It comes back, so that its own hart has a task to run the mm. */
		if (extra == MOVING)
			fp_migratable(2, NULL, NULL);
		if (extra == BY_DEBUGGER)
			flush_icache_user_page(vma, virt_to_page(text), 0x1000, 4);
		else
			flush_icache_mm(&mm, extra == OWN_HART);
	}
	if (extra == MOVING) {
		fp_migratable(0, NULL, NULL);
		fp_assume(fp_builtin_cpu() == 0);
	}
	smp_mb();
	fp_promise(mm.pgd);
	flushed = true;
}

static void run_extra(unsigned int cpu)
{
	bool inside;

	if (cpu != 0 && cpu != FP_CPUS - 1)
		return;
	inside = extra == ON_MAPPING ||
		 (cpu ? fp_choose(2) : extra != BY_DEBUGGER && extra != MOVING);
	if (inside)
		context_switch(&other_mm, &mm);
	/* A flush of the caller's own hart covers another only from its next switch. */
	if (cpu && inside && extra != OWN_HART && extra != ON_MAPPING)
		fp_enter_user(mm.pgd);
	harts_ready++;
	cpu_relax();
	fp_assume(harts_ready == (FP_CPUS > 1 ? 2 : 1));

	if (extra == ON_MAPPING) {
		smp_mb();
		set_pte_at(&mm, 0x1000, (pte_t *)text_pte, __pte(fp_pte(text, FP_READ | FP_EXEC)));
	} else if (cpu == 0) {
		flush_once();
	} else {
		fp_assume(flushed);
		smp_mb();
		fp_leave_user();
		if (inside)
			context_switch(&mm, &other_mm);
		inside = false;
	}
	if (!inside && fp_choose(2)) {
		context_switch(&other_mm, &mm);
	} else if (!inside) {
		local_irq_disable();
		activate_mm(&other_mm, &mm);
		local_irq_enable();
	}
	fp_enter_user(mm.pgd);
}
