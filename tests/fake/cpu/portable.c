/* Plain C with no undefined behaviour, which must give the same results on the host. */
#include <stdint.h>

#ifndef __DPA__
#define __dpa_rpc__
#endif
#define KERNEL(name) __dpa_rpc__ uint64_t name(uint8_t *data, uint64_t n, uint64_t key)

KERNEL(crc)
{
    uint32_t crc = key;
    for (uint64_t i = 0; i < n; i++) {
        crc ^= data[i];
        for (int bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ (0xEDB88320 & -(crc & 1));
    }
    return crc;
}

KERNEL(bit_tricks)
{
    uint64_t *words = (uint64_t *)data;
    for (uint64_t i = 0; i < n / 8; i++) {
        uint64_t w = words[i] >> (i & 63) | 1ull << (key & 63);
        uint32_t h = w | 0x100, by = key >> 8 & 31;
        key += __builtin_clzll(w) + 3 * __builtin_ctzll(w) + 5 * __builtin_popcountll(w);
        key ^= __builtin_clz(h) + 3 * __builtin_ctz(h) + 5 * __builtin_popcount(h);
        key += __builtin_bswap64(w) + __builtin_bswap32(h) + (w & ~key) + (h | ~key);
        key ^= (w << by | w >> (-by & 63)) + (h >> by | h << (-by & 31)) + (w >> 13 | w << 51);
        key += (w ^ 1ull << by) + (key & ~(1ull << (w & 63))) + (key >> (w & 63) & 1);
        key += ((int64_t)w < (int64_t)key ? w : key) + (w > key ? w : key);
        words[i] = key + (int8_t)w + (int16_t)key + (uint16_t)w;
    }
    return key;
}

KERNEL(divisions)
{
    int64_t *words = (int64_t *)data;
    for (uint64_t i = 0; i + 1 < n / 8; i++) {
        int64_t a = words[i], b = (words[i + 1] >> (i & 63) & ~3ll) | 2;
        key += (uint64_t)(a / b) + a % b + (uint64_t)a / b + (uint64_t)a % b + a / 7 + key % 10;
        key += (int64_t)((int32_t)a / (int32_t)b) + (int32_t)a % (int32_t)b;
        key += (uint32_t)a / (uint32_t)b + (uint32_t)a % (uint32_t)b;
        key ^= (uint64_t)((__int128)a * b >> 64) + (uint64_t)((unsigned __int128)key * key >> 64);
    }
    return key;
}

static void quicksort(int16_t *v, int n)
{
    while (n > 1) {
        int16_t pivot = v[n / 2];
        int i = 0, j = n - 1;
        while (i <= j) {
            while (v[i] < pivot)
                i++;
            while (v[j] > pivot)
                j--;
            if (i <= j) {
                int16_t t = v[i];
                v[i++] = v[j];
                v[j--] = t;
            }
        }
        quicksort(v, j + 1);
        v += i;
        n -= i;
    }
}

KERNEL(sort)
{
    quicksort((int16_t *)data, n / 2);
    return key;
}

KERNEL(matrices)
{
    uint32_t *a = (uint32_t *)data, side = 2, row = 30 + key % 8;
    while ((side + 1) * (2 * row + side + 1) * 4 <= n)
        side++;
    uint32_t *b = a + side * row, *c = b + side * row;
    for (uint32_t i = 0; i < side; i++)
        for (uint32_t j = 0; j < side; j++) {
            uint32_t total = 0;
            for (uint32_t k = 0; k < row; k++)
                total += a[i * row + k] * b[k * side + j];
            c[i * side + j] = total;
        }
    return side;
}

KERNEL(overlapping_loops)
{
    uint16_t *halves = (uint16_t *)data;
    for (uint64_t i = 1; i < n; i++)
        data[i] += data[i - 1];
    for (int i = n / 2 - 1; i >= 3; i -= 2)
        halves[i - 3] ^= halves[i] + i;
    for (uint32_t i = key % 5; i < (uint32_t)n; i += 1 + key % 3)
        data[data[i]]++;
    for (uint64_t i = 0; i < data[40] + 50u; i++) /* the loop changes its own bound */
        data[i] = i * key;
    return key;
}

static uint64_t twice(uint64_t x) { return 2 * x + 1; }
static uint64_t fold(uint64_t x) { return x ^ x >> 29; }
static uint64_t (*const volatile steps[])(uint64_t) = {twice, fold};

KERNEL(dispatch)
{
    for (uint64_t i = 0; i < n; i++)
        switch (data[i] & 7) {
        case 0: key += i; break;
        case 1: key *= 0x9E3779B97F4A7C15; /* fall through */
        case 2: key -= data[i]; break;
        case 3: key = steps[i & 1](key); break;
        case 4: key = (int32_t)key >> 3; break;
        case 5: data[i] = key; break;
        case 6: i++; break;
        default: key = ~key;
        }
    return key;
}
