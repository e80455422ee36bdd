#include <assert.h>
#include <doca_dpa_dev.h>
#include <doca_dpa_dev_buf.h>
#include <doca_dpa_dev_sync_event.h>
#include <dpaintrin.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

struct pair {
	int16_t low;
	uint64_t high;
};

uint64_t total;
struct pair last = {-1, 2};
int32_t table[2][3] = {{1, 2, 3}, {4, 5, -6}};
bool ready = true;

__attribute__((noinline)) int twice(int x)
{
	int doubled = x * 2; /* in twice */
	return doubled;
}

__dpa_global__ void square(uint32_t *values)
{
	unsigned int i = doca_dpa_dev_thread_rank();

	values[i] *= values[i]; /* squares */
	total += twice(values[i]); /* adds */
	printf("rank %u is done\n", i); /* prints */
}

__dpa_rpc__ uint64_t clear(uint64_t size)
{
	static volatile uint32_t calls;

	calls++;
	memset(&last, 0, size); /* clears */
	return last.high;
}

/* The fake skips most of this loop. */
__dpa_rpc__ uint64_t count(uint64_t limit)
{
	uint64_t sum = 0;

	for (uint64_t i = 0; i < limit; i++)
		sum += 3; /* counts */
	return sum;
}

__attribute__((noinline)) uint32_t fetch(const uint32_t *from, int index, struct pair tag)
{
	return from[index] + tag.low; /* overruns */
}

__dpa_rpc__ uint64_t overrun(uint32_t *values, int64_t bias)
{
	volatile uint8_t marks[3] = {7, 8, 9};
	struct pair tag = {-5, 6};

	values[0] = 99;
	total = 41;
	return fetch(values, 8, tag) + bias + marks[0]; /* calls fetch */
}

__dpa_rpc__ uint64_t check(uint64_t n)
{
	assert(n < 5); /* asserts */
	return n;
}

__dpa_rpc__ uint64_t pause_here(uint64_t n)
{
	n += 1; /* ahead of the trap */
	__builtin_debugtrap(); /* traps */
	return n;
}

__dpa_rpc__ uint64_t deep(uint64_t levels)
{
	volatile uint8_t frame[1000];

	frame[0] = levels;
	if (levels)
		deep(levels - 1);
	__asm__ volatile("" : : "r"(frame));
	return frame[0];
}

struct shared {
	doca_dpa_dev_mmap_t mmap;
	uint64_t address;
	doca_dpa_dev_sync_event_t done;
	volatile uint64_t go;
	uint64_t seen[2];
};

/* It caches line 0 of the host's memory, and reads lines 0 and 1 after the host changed them. */
__dpa_global__ void reader(uint64_t argument)
{
	struct shared *shared = (struct shared *)argument;
	volatile uint64_t *host =
		(uint64_t *)doca_dpa_dev_mmap_get_external_ptr(shared->mmap, shared->address);

	shared->seen[0] = host[0];
	shared->go = 1; /* has read once */
	while (shared->go != 2)
		;
	shared->seen[0] = host[0]; /* reads again */
	shared->seen[1] = host[8];
	doca_dpa_dev_sync_event_update_set(shared->done, 1);
	doca_dpa_dev_thread_reschedule();
}

/* Loses updates, waits for its neighbour and for the clock, and so depends on the schedule. */
__dpa_global__ void race(volatile uint64_t *words)
{
	unsigned int rank = doca_dpa_dev_thread_rank();

#pragma nounroll
	for (int i = 0; i < 3; i++) {
		uint64_t old = words[0]; /* loads */
		words[0] = old * 3 + rank; /* stores */
	}
	while (words[1] != rank)
		words[2 + rank]++;
	for (uint64_t start = __dpa_thread_cycles(); __dpa_thread_cycles() - start < 3000;)
		;
	words[0] += __dpa_thread_cycles();
	words[1]++;
}

/* Its write-backs overlap those of other ranks, and it loads memory that was never written. */
__dpa_global__ void scatter(doca_dpa_dev_mmap_t mmap, uint64_t address, const uint64_t *junk)
{
	uint64_t *host = (uint64_t *)doca_dpa_dev_mmap_get_external_ptr(mmap, address);
	unsigned int rank = doca_dpa_dev_thread_rank();

	for (int round = 0; round < 2; round++) {
		__dpa_thread_window_read_inv();
		for (int i = 0; i < 32; i += 4)
			host[i] = host[i] * 3 + rank + (junk[i / 4] & 1);
		__dpa_thread_window_writeback();
	}
}
