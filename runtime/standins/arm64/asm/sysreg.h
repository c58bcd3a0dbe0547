/* Stand-in: a system register by name. <instructions.h> says what it does. */
#define ARM64_ASM_PREAMBLE
#define write_sysreg(value, name) asm volatile("msr " #name ", %0" : : "r"((u64)(value)))
#define read_sysreg(name)                                        \
	({                                                       \
		u64 fp_value;                                    \
		asm volatile("mrs %0, " #name : "=r"(fp_value)); \
		fp_value;                                        \
	})
#define sysreg_clear_set(name, clear, set) \
	write_sysreg((read_sysreg(name) & ~(u64)(clear)) | (set), name)
