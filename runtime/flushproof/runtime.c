/*
 * Linked into every program: the functions that a C compiler may call on its own, and those of the
 * scenario API that are not primitives. A program's own definitions take their place.
 */
#include <flushproof/builtins.h>
#include <flushproof/core.h>

/* The widest aligned access that fits: a copy wider than 8 bytes is several. */
static unsigned long piece(unsigned long addresses, unsigned long left)
{
	unsigned long width = 8;

	while (width > left || addresses % width)
		width /= 2;
	return width;
}

static void move_piece(void *to, const void *from, unsigned long width)
{
	if (width == 8)
		*(unsigned long *)to = *(const unsigned long *)from;
	else if (width == 4)
		*(unsigned int *)to = *(const unsigned int *)from;
	else if (width == 2)
		*(unsigned short *)to = *(const unsigned short *)from;
	else
		*(unsigned char *)to = *(const unsigned char *)from;
}

void *fp_runtime_memmove(void *to, const void *from, unsigned long size)
{
	char *out = to;
	const char *in = from;
	_Bool backwards = out > in && out < in + size;

	while (size) {
		unsigned long edge = backwards ? size : 0;
		unsigned long width =
			piece((unsigned long)(out + edge) | (unsigned long)(in + edge), size);

		size -= width;
		if (backwards) {
			move_piece(out + size, in + size, width);
		} else {
			move_piece(out, in, width);
			out += width;
			in += width;
		}
	}
	return to;
}

void *fp_runtime_memset(void *to, int byte, unsigned long size)
{
	unsigned long pattern = (unsigned char)byte * 0x0101010101010101UL;
	char *out = to;

	while (size) {
		unsigned long width = piece((unsigned long)out, size);

		move_piece(out, &pattern, width);
		out += width;
		size -= width;
	}
	return to;
}

int fp_runtime_memcmp(const void *a, const void *b, unsigned long size)
{
	for (unsigned long i = 0; i < size; i++) {
		int difference = ((const unsigned char *)a)[i] - ((const unsigned char *)b)[i];

		if (difference)
			return difference;
	}
	return 0;
}

unsigned long fp_runtime_ctpop(unsigned long word)
{
	unsigned long count = 0;

	for (int bit = 0; bit < 64; bit++)
		count += word >> bit & 1;
	return count;
}

/* A plain scan, as a solver sees through that far better than through arithmetic. */
unsigned long fp_runtime_cttz(unsigned long word, unsigned long bits)
{
	unsigned long count = 0;

	while (count < bits) {
		if (word >> count & 1)
			break;
		count++;
	}
	return count;
}

unsigned long fp_runtime_ctlz(unsigned long word, unsigned long bits)
{
	for (int shift = 1; shift < 64; shift *= 2)
		word |= word >> shift;
	return bits - fp_runtime_ctpop(word);
}

unsigned long fp_runtime_bswap(unsigned long word, unsigned long bits)
{
	unsigned long swapped = 0;

	for (unsigned long bit = 0; bit < bits; bit += 8)
		swapped = swapped << 8 | (word >> bit & 0xff);
	return swapped;
}

unsigned long fp_runtime_bitreverse(unsigned long word, unsigned long bits)
{
	unsigned long reversed = 0;

	for (unsigned long bit = 0; bit < bits; bit++)
		reversed = reversed << 1 | (word >> bit & 1);
	return reversed;
}

void fp_runtime_send_ipi(unsigned int cpu, void (*fn)(void *), void *arg)
{
	fp_builtin_send_ipi(cpu, fn, arg, FP_CALL_BARE);
}

/* Whether there is anything to wait for is up to firmware-fence-waits (R20). */
void fp_runtime_firmware_call(unsigned long cpus, void (*fn)(void *), void *arg)
{
	fp_builtin_pin(1);
	fp_builtin_firmware_send(cpus, fn, arg);
	fp_builtin_await_calls(FP_LEVEL_FIRMWARE);
	fp_builtin_pin(0);
}

static void fp_move_task(fp_hook_t out, fp_hook_t in)
{
	if (out)
		out();
	fp_builtin_depart();
	if (in)
		in();
}

void fp_runtime_migratable(unsigned int moves, fp_hook_t out, fp_hook_t in)
{
	fp_builtin_migratable(moves, fp_move_task, out, in);
}
