/*
 * Typical work, as plain C that also builds for the host. Each function takes `size` bytes of data
 * and as many of scratch memory, leaves the data as it was, and returns a digest of its result.
 */
#include <stdint.h>

#ifndef __riscv
#define __dpa_rpc__
#endif

__dpa_rpc__ uint64_t crc32(uint64_t data, uint64_t scratch, uint64_t size)
{
	const uint8_t *bytes = (const uint8_t *)data;
	uint32_t *table = (uint32_t *)scratch, crc = ~0u;

	for (uint32_t i = 0; i < 256; i++) {
		uint32_t entry = i;

		for (int bit = 0; bit < 8; bit++)
			entry = entry >> 1 ^ (entry & 1 ? 0xedb88320 : 0);
		table[i] = entry;
	}
	for (uint64_t i = 0; i < size; i++)
		crc = crc >> 8 ^ table[(crc ^ bytes[i]) & 255];
	return ~crc;
}

static const uint32_t round_constants[64] = {
	0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4,
	0xab1c5ed5, 0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe,
	0x9bdc06a7, 0xc19bf174, 0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f,
	0x4a7484aa, 0x5cb0a9dc, 0x76f988da, 0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7,
	0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967, 0x27b70a85, 0x2e1b2138, 0x4d2c6dfc,
	0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85, 0xa2bfe8a1, 0xa81a664b,
	0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070, 0x19a4c116,
	0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
	0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7,
	0xc67178f2,
};

static uint32_t rotate(uint32_t word, int bits)
{
	return word >> bits | word << (32 - bits);
}

static void compress(uint32_t *state, const uint8_t *block)
{
	uint32_t w[64];
	uint32_t a = state[0], b = state[1], c = state[2], d = state[3];
	uint32_t e = state[4], f = state[5], g = state[6], h = state[7];

	for (int i = 0; i < 16; i++, block += 4)
		w[i] = (uint32_t)block[0] << 24 | block[1] << 16 | block[2] << 8 | block[3];
	for (int i = 16; i < 64; i++) {
		uint32_t x = w[i - 15], y = w[i - 2];

		w[i] = w[i - 16] + w[i - 7] + (rotate(x, 7) ^ rotate(x, 18) ^ x >> 3) +
		       (rotate(y, 17) ^ rotate(y, 19) ^ y >> 10);
	}
	for (int i = 0; i < 64; i++) {
		uint32_t first = h + (rotate(e, 6) ^ rotate(e, 11) ^ rotate(e, 25)) +
				 ((e & f) ^ (~e & g)) + round_constants[i] + w[i];
		uint32_t second = (rotate(a, 2) ^ rotate(a, 13) ^ rotate(a, 22)) +
				  ((a & b) ^ (a & c) ^ (b & c));

		h = g, g = f, f = e, e = d + first;
		d = c, c = b, b = a, a = first + second;
	}
	state[0] += a, state[1] += b, state[2] += c, state[3] += d;
	state[4] += e, state[5] += f, state[6] += g, state[7] += h;
}

/* The first eight bytes of the digest. The size is a multiple of 64. */
__dpa_rpc__ uint64_t sha256(uint64_t data, uint64_t scratch, uint64_t size)
{
	uint32_t state[8] = {
		0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a,
		0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19,
	};
	uint8_t *padding = (uint8_t *)scratch;

	for (uint64_t at = 0; at < size; at += 64)
		compress(state, (const uint8_t *)data + at);
	for (int i = 0; i < 64; i++)
		padding[i] = i == 0 ? 0x80 : i < 56 ? 0 : size * 8 >> 8 * (63 - i);
	compress(state, padding);
	return (uint64_t)state[0] << 32 | state[1];
}

/* It recurses into the smaller part, so that the stack stays shallow. */
static void quicksort(uint64_t *low, uint64_t *high)
{
	while (low < high) {
		uint64_t pivot = low[(high - low) / 2], *left = low, *right = high;

		while (left <= right) {
			while (*left < pivot)
				left++;
			while (*right > pivot)
				right--;
			if (left <= right) {
				uint64_t moved = *left;

				*left++ = *right;
				*right-- = moved;
			}
		}
		if (right - low < high - left) {
			quicksort(low, right);
			low = left;
		} else {
			quicksort(left, high);
			high = right;
		}
	}
}

/* Sorts the 64-bit words, and returns the sum of each times its place. */
__dpa_rpc__ uint64_t sort(uint64_t data, uint64_t scratch, uint64_t size)
{
	uint64_t *words = (uint64_t *)scratch, count = size / 8, sum = 0;

	for (uint64_t i = 0; i < count; i++)
		words[i] = ((const uint64_t *)data)[i];
	quicksort(words, words + count - 1);
	for (uint64_t i = 0; i < count; i++)
		sum += words[i] * i;
	return sum;
}

static uint64_t *slot_of(uint64_t *table, uint64_t slots, uint64_t key)
{
	uint64_t at = key * 0x9e3779b97f4a7c15 >> 32;

	while (table[at &= slots - 1] && table[at] != key)
		at++;
	return &table[at];
}

/* Puts half of the words in a hash table, looks up all, and returns the sum of those found. */
__dpa_rpc__ uint64_t probe(uint64_t data, uint64_t scratch, uint64_t size)
{
	const uint64_t *keys = (const uint64_t *)data;
	uint64_t *table = (uint64_t *)scratch, count = size / 8, sum = 0;

	for (uint64_t i = 0; i < count; i++)
		table[i] = 0;
	for (uint64_t i = 0; i < count; i += 2)
		*slot_of(table, count, keys[i]) = keys[i];
	for (uint64_t i = 0; i < count; i++)
		sum += *slot_of(table, count, keys[i]);
	return sum;
}
