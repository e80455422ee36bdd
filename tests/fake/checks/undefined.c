/* Undefined C. Each kernel is wrong as it stands, and follows its finding's hint if `mended`.
 * A comment names each line at fault. `n` is 4, and `p` points to 256 bytes of zeros. */
#include <assert.h>
#include <doca_dpa_dev.h>
#include <stdio.h>
#include <string.h>

#define KERNEL(name) __dpa_rpc__ uint64_t name(void *p, uint64_t n, uint64_t mended)
#define APART __attribute__((noinline)) static

struct ring {
    uint32_t slots[4], head;
};

uint32_t table[4] = {1}, after[4] = {1};

KERNEL(member)
{
    ((struct ring *)p)->slots[n - mended] = 99; /* member */
    return 0;
}

KERNEL(global)
{
    return table[n - mended]; /* global */
}

KERNEL(local)
{
    volatile uint32_t first[4] = {0}, second[4] = {0};
    return first[0] + second[n - mended]; /* local */
}

KERNEL(negative)
{
    return after[(int)(n + mended) - 5]; /* negative */
}

KERNEL(row)
{
    uint8_t(*rows)[4] = p;
    return rows[1][n - mended]; /* row */
}

uint32_t many[100], more[100];

KERNEL(long_loop)
{
    uint64_t last = 0, end = 25 * n + 1 - mended;
    for (uint64_t i = 0; i < end; i++)
        last += many[i] += i; /* long_loop */
    return last;
}

KERNEL(divide)
{
    return 100 / (n - 4 + mended); /* divide */
}

KERNEL(modulo)
{
    return -7 % (int)(n - 4 + mended); /* modulo */
}

KERNEL(too_far)
{
    if (mended)
        return 1ULL << n * 10;
    return 1u << n * 10; /* too_far */
}

KERNEL(backwards)
{
    return n >> ((int)mended - 1); /* backwards */
}

KERNEL(overlap)
{
    if (mended)
        memmove((char *)p + 1, p, n);
    else
        memcpy((char *)p + 1, p, n); /* overlap */
    return 0;
}

APART void find(uint64_t key, uint64_t *value)
{
    if (key != 4)
        *value = key;
}

KERNEL(missed)
{
    uint64_t value;
    if (mended)
        value = 0;
    find(n, &value);
    return value > 10 ? 1 : 2; /* missed */
}

KERNEL(one_path)
{
    uint64_t value;
    if (n > 9 || mended)
        value = n;
    return value; /* one_path */
}

KERNEL(never_zeroed)
{
    uint32_t total, *items = p;
    if (mended)
        total = 0;
    for (uint64_t i = 0; i < n; i++)
        total += items[i]; /* never_zeroed */
    return total;
}

KERNEL(stored)
{
    uint64_t value;
    find(n - mended, &value);
    *(uint64_t *)p = value * 3; /* stored */
    return 0;
}

KERNEL(one_more)
{
    volatile uint32_t items[8];
    uint32_t sum = 0;
    for (uint64_t i = 0; i < n + mended; i++)
        items[i] = i;
    for (uint64_t i = 0; i <= n; i++)
        sum += items[i]; /* one_more */
    return sum;
}

static inline __attribute__((always_inline)) uint64_t last_of(uint64_t written)
{
    volatile uint64_t items[8];
    for (uint64_t i = 0; i < written; i++)
        items[i] = i;
    return items[7]; /* earlier_call */ /* earlier_inlined_call */ /* earlier_activation */
}

APART uint64_t last_of_apart(uint64_t written)
{
    return last_of(written);
}

KERNEL(earlier_call)
{
    uint64_t first = last_of_apart(2 * n);
    return first + last_of_apart(n + 4 * mended);
}

KERNEL(earlier_inlined_call)
{
    uint64_t first = last_of(2 * n);
    return first + last_of(n + 4 * mended);
}

KERNEL(earlier_activation)
{
    return last_of(n + 4 * mended);
}

KERNEL(as_index)
{
    uint64_t index;
    find(n - mended, &index);
    return ((uint8_t *)p)[index & 63]; /* as_index */
}

KERNEL(printed)
{
    uint64_t value;
    find(n - mended, &value);
    return snprintf(p, 64, "%d %lu", 1, value) > 0; /* printed */
}

KERNEL(printed_from_the_stack)
{
    uint64_t value;
    find(n - mended, &value);
    snprintf(p, 64, "%d%d%d%d%d%d%lu", 1, 2, 3, 4, 5, 6, value); /* printed_from_the_stack */
    return 0;
}

KERNEL(as_argument)
{
    uint64_t value;
    find(n - mended, &value);
    memset(p, 0, value & 15); /* as_argument */
    return 0;
}

APART void begin_text(char *text, uint64_t ended)
{
    memset(text, 'a', 4);
    text[ended ? 4 : 15] = 0;
}

KERNEL(unended)
{
    char text[16];
    begin_text(text, mended);
    return strlen(text); /* unended */
}

KERNEL(printed_text)
{
    char text[16];
    begin_text(text, mended);
    return snprintf(p, 64, "%s", text); /* printed_text */
}

KERNEL(padding_compared)
{
    struct {
        uint8_t tag;
        uint32_t value;
    } pair;
    if (mended)
        memset(&pair, 0, sizeof pair);
    pair.tag = pair.value = 0;
    return memcmp(&pair, p, 2 * n); /* padding_compared */
}

KERNEL(asserts)
{
    assert(n > 0);
    assert(n + mended > 4 && "too few"); /* asserts */
    assert(n < 9);
    return 0;
}

/* Correct code. */

struct old_flexible {
    uint32_t count, items[1];
};

struct flexible {
    uint32_t count, items[];
};

KERNEL(legal)
{
    struct ring *ring = p;
    uint64_t count = 0;
    for (uint32_t *slot = ring->slots; slot != &ring->slots[n]; slot++)
        count++;
    ((struct old_flexible *)p)->items[n] = 1;
    ((struct flexible *)p)->items[n + 1] = 2;
    memcpy(p, p, n);
    memcpy((char *)p + n, p, n);
    return count + (1 << (n + 27) != 0);
}
