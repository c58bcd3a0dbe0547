/*
 * What the kernel vocabulary is built from. Scenarios should not need these. The numbers are those
 * of the model's enums.
 */
#ifndef FP_BUILTINS_H
#define FP_BUILTINS_H

enum { FP_RELAXED, FP_ACQUIRE, FP_RELEASE, FP_ACQ_REL, FP_SEQ_CST, FP_FULL };
enum { FP_OP_XCHG, FP_OP_ADD, FP_OP_SUB, FP_OP_AND, FP_OP_OR, FP_OP_XOR };
enum {
	FP_FENCE_FULL,
	FP_FENCE_READ,
	FP_FENCE_WRITE,
	FP_FENCE_ACQUIRE,
	FP_FENCE_RELEASE,
	FP_FENCE_ACQ_REL,
	FP_FENCE_DEVICE_WRITE
};
enum { FP_CALL_BARE, FP_CALL_POSTED, FP_CALL_AWAITED, FP_CALL_QUEUED };
enum { FP_LEVEL_TASK, FP_LEVEL_IPI, FP_LEVEL_FIRMWARE };

#define FP_PER_CPU __attribute__((annotate("fp_per_cpu")))
#define FP_PER_CPU_OFFSET(cpu) (((unsigned long)(cpu) + 1) << 41)

/* Each is one step, barriers included, and gives the old value. */
unsigned long fp_builtin_update(volatile void *address, unsigned long size, int order,
				int operation, unsigned long operand);
unsigned long fp_builtin_compare_exchange(volatile void *address, unsigned long size, int order,
					  unsigned long expected, unsigned long desired);
void fp_builtin_lock(volatile void *address, unsigned long size, int order);
void fp_builtin_fence(int kind);
void fp_builtin_relax(void);

unsigned int fp_builtin_cpu(void);
void fp_builtin_set_irqs(_Bool off);
_Bool fp_builtin_read_irqs(void);
void fp_builtin_set_preemption(_Bool off);
int fp_builtin_read_preemption(void);
void fp_builtin_begin_grace_period(void);
void fp_builtin_await_grace_period(void);
void fp_builtin_call_after_grace_period(void (*fn)(void *), void *arg);

/* A move calls `move(out, in)`, which departs from one CPU and goes on on another. */
typedef void (*fp_hook_t)(void);
void fp_builtin_migratable(unsigned int moves, void (*move)(fp_hook_t, fp_hook_t), fp_hook_t out,
			   fp_hook_t in);
void fp_builtin_depart(void);
/* Keeps the task from moving, for what is one instruction on hardware. It nests. */
void fp_builtin_pin(_Bool on);

void fp_builtin_send_ipi(unsigned int cpu, void (*fn)(void *), void *arg, int delivery);
void fp_builtin_firmware_send(unsigned long cpus, void (*fn)(void *), void *arg);
void fp_builtin_await_calls(int level);
void fp_builtin_await_posted(unsigned long cpu);

#endif
