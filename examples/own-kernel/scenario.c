// flushproof: --arch riscv --cpus 2
/* Hart 0 unmaps a page and frees it, while the others start to run its address space. */
#define FP_LEVELS 3
#include <flushproof/builtins.h>
#include <flushproof/core.h>
#include <kernel/riscv.h>
#include <kernel/vm.h>

/* What the kernel's assembly does. */
FP_ASM("csrw satp, %0") static void csrw_satp(uint64_t value)
{
	fp_load_root((void *)((value & ~SATP_SV39) << PAGE_SHIFT), 0, 0);
}

FP_ASM("sfence.vma zero, zero") static void sfence_all(void)
{
	fp_flush_tlb(FP_ALL, FP_ALL, 0);
}

FP_ASM("sfence.vma %0, zero") static void sfence_page(vaddr_t va)
{
	fp_flush_tlb(FP_ALL, va, 0);
}

/* A C11 fence in its place would order more than the instruction does, and could hide a bug. */
FP_ASM("fence w, o") static void fence_w_o(void)
{
	fp_builtin_fence(FP_FENCE_DEVICE_WRITE);
}

/* In place of the interrupt controller. */
static void trap(void *hart)
{
	shootdown_interrupt((uintptr_t)hart);
}

void send_ipi(hart_t target)
{
	fp_send_ipi(target, trap, (void *)(uintptr_t)target);
}

#define VA 0x1000

static struct space space;
static FP_GHOST _Bool unmapped;

void fp_setup(void)
{
	space.root = fp_alloc_table("root");
	fp_map(space.root, VA, fp_alloc_page("data"), FP_READ | FP_WRITE);
}

void fp_main(unsigned int cpu)
{
	space_activate(&space, cpu);
	if (cpu == 0) {
		void *page;

		fp_retire(space.root, VA);
		page = space_unmap(&space, VA);
		fp_promise(space.root);
		fp_free_page(page);
		unmapped = 1;
	}
	fp_enter_user(space.root);
	if (cpu != 0 && unmapped)
		fp_cover("another hart enters user mode after the unmap");
}
