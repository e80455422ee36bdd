/* Plain accesses, which the probes aim at good addresses and at bad ones. */
#include <dpaintrin.h>
#include <stdint.h>

__dpa_rpc__ uint64_t probe_load(uint64_t address)
{
	return *(volatile uint64_t *)address;
}

__dpa_rpc__ uint64_t probe_store(uint64_t address, uint64_t value)
{
	*(volatile uint64_t *)address = value;
	__dpa_thread_memory_writeback();
	return 0;
}

__dpa_rpc__ uint64_t probe_constant_address(void)
{
	static const uint64_t constant = 7;

	return (uint64_t)&constant;
}

__dpa_global__ void probe_trap(void)
{
	__builtin_trap();
}

static __attribute__((noinline)) uint64_t probe_descend(uint64_t kibibytes)
{
	volatile uint64_t frame[124]; /* about 1 KiB with the saved registers */
	uint64_t depth = 0;

	for (int i = 0; i < 124; i++)
		frame[i] = kibibytes;
	if (kibibytes > 1)
		depth = probe_descend(kibibytes - 1);
	/* An index that the compiler cannot know keeps the whole frame. */
	return depth + (frame[depth % 124] == kibibytes);
}

__dpa_rpc__ uint64_t probe_use_stack(uint64_t kibibytes)
{
	return probe_descend(kibibytes);
}

/* Spins for `ticks` of the timer, and gives the cycles and the instructions that passed. */
__dpa_rpc__ uint64_t probe_count(uint64_t ticks, uint64_t out)
{
	uint64_t cycles = __dpa_thread_cycles(), instructions = __dpa_thread_inst_ret();
	uint64_t start = __dpa_thread_time();

	while (__dpa_thread_time() - start < ticks)
		;
	((uint64_t *)out)[0] = __dpa_thread_cycles() - cycles;
	((uint64_t *)out)[1] = __dpa_thread_inst_ret() - instructions;
	__dpa_thread_memory_writeback();
	return 0;
}

/* The widths are mixed so that the packed size shows the padding. */
__dpa_rpc__ uint64_t probe_padded(uint8_t a, uint16_t b, uint32_t c, uint8_t d, uint64_t e)
{
	return a + b + c + d + e;
}
