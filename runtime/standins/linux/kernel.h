/* Stand-in: what nearly every file of a tree expects. Include it first. */
#ifndef FP_STANDIN_KERNEL_H
#define FP_STANDIN_KERNEL_H

#include <flushproof.h>

#define CONFIG_64BIT 1
#define CONFIG_MMU 1
#define CONFIG_SMP 1

#include <linux/align.h>
#include <linux/bitfield.h>
#include <linux/bits.h>
#include <linux/bug.h>
#include <linux/build_bug.h>
#include <linux/cache.h>
#include <linux/cleanup.h>
#include <linux/compiler_attributes.h>
#include <linux/cpu.h>
#include <linux/err.h>
#include <linux/errno.h>
#include <linux/export.h>
#include <linux/init.h>
#include <linux/kconfig.h>
#include <linux/limits.h>
#include <linux/lockdep.h>
#include <linux/log2.h>
#include <linux/math.h>
#include <linux/minmax.h>
#include <linux/pfn.h>
#include <linux/preempt.h>
#include <linux/printk.h>
#include <linux/sizes.h>
#include <linux/static_key.h>
#include <linux/stddef.h>
#include <linux/stringify.h>
#include <linux/types.h>
#include <linux/wordpart.h>

#endif
