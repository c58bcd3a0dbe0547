// flushproof: --arch x86 --cpus 2 --memory sc
/*
 * mremap() moves a page while another thread truncates its file.
 *
 * Truncation visits the old address and then the new, so it can't miss the PTE, and frees the page.
 */
static struct mapping old = {.address = 0x1000}, new = {.address = 0x2000};
static void *root, *page;

void fp_setup(void)
{
	root = fp_alloc_table("root");
	page = fp_alloc_page("the file's page");
	old.pte = fp_map(root, old.address, page, FP_READ | FP_WRITE);
	new.pte = fp_map(root, new.address, NULL, 0);
}

static void truncate(void)
{
	if (zap_pte(&old))
		fp_cover("truncation comes first");
	if (zap_pte(&new))
		fp_cover("the move comes first");
	fp_free_page(page);
}

void fp_main(unsigned int cpu)
{
	fp_load_root(root, 0, FP_FLUSH);
	if (cpu == 0)
		move_ptes(&old, &new);
	else if (cpu == 1)
		truncate();
	fp_enter_user(root);
}
