// flushproof: --arch riscv --cpus 2 --memory weak
/*
 * A hart rewrites code that the others run, and has firmware fence them.
 *
 * Once the flush has returned, no hart may run the old code.
 */
static void *root, *text;

void fp_setup(void)
{
	root = fp_alloc_table("root");
	text = fp_alloc_page("text");
	fp_map(root, 0x1000, text, FP_READ | FP_EXEC);
}

void fp_main(unsigned int cpu)
{
	fp_load_root(root, 0, FP_FLUSH);
	if (cpu == 0) {
		fp_write_code(text);
		flush_icache_all();
		fp_promise(root);
	}
	fp_enter_user(root);
}
