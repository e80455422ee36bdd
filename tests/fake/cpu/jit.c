#include <doca_dpa_dev.h>
#include <doca_dpa_dev_buf.h>
#include <dpaintrin.h>
#include <string.h>

#define NOINLINE __attribute__((noinline))

static NOINLINE uint64_t mix(uint64_t x)
{
	return x * 6364136223846793005 + (x >> 7) + 1;
}

__dpa_rpc__ uint64_t churn(uint64_t count)
{
	uint64_t x = 1;

	while (count--)
		x = mix(x);
	return x;
}

__dpa_global__ void forever(uint64_t *out)
{
	for (volatile uint64_t *x = out;; *x = mix(*x))
		;
}

static NOINLINE uint64_t fibonacci(uint64_t n)
{
	return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

/* Recursion, a call through a pointer and a jump table. */
__dpa_rpc__ uint64_t calls(uint64_t count)
{
	uint64_t (*volatile function)(uint64_t) = fibonacci, x = 0;

	while (count--)
		switch (count % 7) {
		case 0: x += function(10); break;
		case 1: x ^= count; /* falls through */
		case 2: x = mix(x); break;
		case 3: x -= 5; break;
		case 4: x *= 3; break;
		case 5: x >>= 1; break;
		}
	return x;
}

static NOINLINE void put(uint32_t *words, uint64_t index)
{
	words[index] = mix(index);
}

__dpa_rpc__ uint64_t fill(uint64_t words, uint64_t count, uint64_t stride)
{
	for (uint64_t i = 0; i < count; i++)
		put((uint32_t *)(words + i * stride), 0);
	return 0;
}

static const uint32_t constants[4] = {1, 2, 3, 4};

__dpa_rpc__ uint64_t store_to_constant(uint64_t words)
{
	uint64_t sum = *(const volatile uint32_t *)constants;

	put((uint32_t *)words, 0);
	put((uint32_t *)constants, 1);
	return sum;
}

static NOINLINE uint64_t descend(uint64_t depth)
{
	return depth ? mix(descend(depth - 1)) : 0;
}

__dpa_rpc__ uint64_t recurse(uint64_t depth)
{
	return descend(depth);
}

__dpa_rpc__ uint64_t jump(uint64_t target)
{
	return ((uint64_t (*)(uint64_t))target)(mix(1)) + 1;
}

/* A race, whose outcome records just how the threads took turns. Rank 0 also waits for them. */
__dpa_global__ void race(volatile uint64_t *shared, uint64_t count)
{
	unsigned int rank = doca_dpa_dev_thread_rank();
	uint64_t began = __dpa_thread_cycles(), copy[8], spins = 0;

	for (uint64_t i = 0; i < count; i++) {
		shared[0] = mix(shared[0] + rank);
		if (i % 500 == 0) {
			memcpy(copy, (uint64_t *)shared, 8 + (count & 8));
			shared[2] += copy[0];
			__dpa_thread_memory_writeback();
		}
	}
	__atomic_fetch_add(&shared[1], 1, __ATOMIC_RELAXED);
	while (!rank && shared[1] < doca_dpa_dev_num_threads())
		shared[3] = ++spins;
	shared[4 + 2 * rank] = __dpa_thread_cycles() - began;
	shared[5 + 2 * rank] = __dpa_thread_inst_ret();
}

/* Rank 0 computes by itself, except that rank 1 wakes now and then to see how far it has got. */
__dpa_global__ void sample(volatile uint64_t *shared, uint64_t count)
{
	if (!doca_dpa_dev_thread_rank()) {
		for (uint64_t i = 0; i < count; i++)
			shared[0] = mix(shared[0]);
		return;
	}
	for (int i = 1; i < 4; i++) {
		for (uint64_t began = __dpa_thread_cycles(); __dpa_thread_cycles() - began < 1300000;)
			;
		shared[i] = shared[0];
	}
}

/* Rank 0 computes and writes a flag back to the host, while rank 1 polls that flag. */
__dpa_global__ void signal(doca_dpa_dev_mmap_t mmap, uint64_t address, uint64_t *out)
{
	volatile uint64_t *flag = (uint64_t *)doca_dpa_dev_mmap_get_external_ptr(mmap, address);
	uint64_t began = __dpa_thread_cycles(), x = 1;

	if (doca_dpa_dev_thread_rank()) {
		do
			__dpa_thread_window_read_inv();
		while (!*flag);
		*out = __dpa_thread_cycles() - began;
		return;
	}
	for (int i = 0; i < 20000; i++)
		x = x * x + (x >> 3) + 1;
	*flag = x | 1;
	__dpa_thread_window_writeback();
}

/* Scatters through a window, at addresses that depend on what it loads, with fences now and then. */
__dpa_global__ void scatter(doca_dpa_dev_mmap_t mmap, uint64_t address, uint64_t size,
			    uint64_t count, uint64_t period)
{
	uint8_t *bytes = (uint8_t *)doca_dpa_dev_mmap_get_external_ptr(mmap, address);
	uint64_t x = doca_dpa_dev_thread_rank();

	for (uint64_t i = 1; i <= count; i++) {
		x = mix(x + bytes[(x >> 20) % size]);
		x += ((uint64_t *)bytes)[(x >> 30) % (size / 8)];
		if (x >> 60 == 3)
			((uint16_t *)bytes)[(x >> 10) % (size / 2)] = x;
		if (i % period == period / 2)
			__dpa_thread_window_read_inv();
		if (i % period == 0)
			__dpa_thread_window_writeback();
	}
}

__dpa_rpc__ uint64_t digest(doca_dpa_dev_mmap_t mmap, uint64_t address, uint64_t size)
{
	const uint8_t *bytes = (uint8_t *)doca_dpa_dev_mmap_get_external_ptr(mmap, address);
	uint64_t x = 0;

	for (uint64_t i = 0; i < size; i++)
		x = mix(x + bytes[i]);
	return x;
}
