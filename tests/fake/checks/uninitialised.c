/* Kernels that meet unwritten heap. A comment names each line at fault. */
#include <stdint.h>
#include <string.h>

struct padded {
    uint8_t tag;
    uint32_t value;
    uint64_t optional;
    uint16_t last;
};

struct small {
    uint8_t tag;
    uint32_t value;
};

struct bits {
    uint32_t low : 3, middle : 9, high : 20;
};

#define APART __attribute__((noinline)) static
#define BARRIER __asm__ volatile("" ::: "memory")

APART void fill(struct padded *p)
{
    p->tag = 1;
    p->value = 2;
    p->last = 3;
}

__dpa_rpc__ uint64_t first(uint64_t *p)
{
    return p[0]; /* first */
}

__dpa_rpc__ uint64_t sum(uint32_t *p, uint64_t n)
{
    uint64_t total = 0;
    for (uint64_t i = 0; i < n; i++)
        total += p[i]; /* sum */
    return total;
}

__dpa_rpc__ uint64_t count_up(uint32_t *p, uint64_t n)
{
    for (uint64_t i = 0; i < n; i++)
        p[i] = i;
    return 0;
}

__dpa_rpc__ uint64_t running_total(volatile uint32_t *p, uint64_t n)
{
    for (uint64_t i = 1; i < n; i++)
        p[i] = p[i - 1] + 1;
    return p[n - 1];
}

__dpa_rpc__ uint64_t move_one(uint64_t *p)
{
    p[1] = p[0]; /* move_one */
    return 0;
}

__dpa_rpc__ uint64_t bump(uint64_t *p)
{
    return __atomic_add_fetch(p, 1, __ATOMIC_RELAXED); /* bump */
}

__dpa_rpc__ uint64_t branch_on_field(struct padded *p)
{
    fill(p);
    if (p->optional > 5) /* branch_on_field */
        fill(p + 1);
    return 0;
}

__dpa_rpc__ uint64_t use_copied_field(struct padded *p)
{
    fill(p);
    p[1] = p[0];
    BARRIER;
    return p[1].optional * 3; /* use_copied_field */
}

__dpa_rpc__ uint64_t use_after_memcpy(struct padded *p)
{
    volatile uint64_t size = sizeof *p;
    fill(p);
    memcpy(p + 1, p, size);
    return p[1].optional * 3; /* use_after_memcpy */
}

__dpa_rpc__ uint64_t copy_struct(struct padded *p)
{
    volatile uint64_t size = sizeof *p;
    fill(p);
    p[1] = p[0];
    BARRIER;
    memcpy(p + 2, p + 1, size);
    return p[2].tag + p[2].value + p[2].last;
}

__dpa_rpc__ uint64_t copy_to_local(struct padded *p)
{
    fill(p);
    struct padded local = *p;
    BARRIER;
    return local.tag == 1 ? local.value + 4 : local.optional * 3;
}

APART uint64_t add_fields(struct small s)
{
    return s.tag + s.value;
}

APART struct small fetch(struct small *p)
{
    return *p;
}

__dpa_rpc__ uint64_t pass_by_value(struct small *p)
{
    p->tag = 1;
    p->value = 2;
    BARRIER;
    return add_fields(*p) + add_fields(fetch(p));
}

__dpa_rpc__ uint64_t set_bit_fields(struct bits *p)
{
    volatile uint32_t five = 5;
    p[0].low = 1;
    BARRIER;
    p[1].high = five;
    BARRIER;
    return p[0].low + p[1].high;
}

APART struct small next(struct small s)
{
    s.value++;
    return s;
}

__dpa_rpc__ uint64_t change_by_value(struct small *p)
{
    p->tag = 1;
    p->value = 4;
    BARRIER;
    p[1] = next(*p);
    BARRIER;
    return p[1].tag + p[1].value;
}

__dpa_rpc__ uint64_t move_past_the_written(uint32_t *p)
{
    p[0] = 1;
    BARRIER;
    p[1] = p[4]; /* move_past_the_written */
    return 0;
}

__dpa_rpc__ uint64_t copy_to_stack(uint64_t *p)
{
    volatile uint64_t size = 32;
    uint64_t local[4];
    memcpy(local, p, size); /* copy_to_stack */
    return local[1];
}

__dpa_rpc__ uint64_t count_in_the_stack(uint32_t *values, uint64_t clears)
{
    uint32_t bins[8];

    for (int i = 0; clears && i < 8; i++)
        bins[i] = 0;
    for (int i = 0; i < 16; i++)
        bins[values[i] & 7]++; /* count_in_the_stack */
    for (int i = 0; i < 8; i++)
        values[i] = bins[i];
    return 0;
}

__dpa_rpc__ uint64_t add_members(uint64_t sets_both)
{
    struct { uint64_t first; uint32_t second; } pair;

    pair.first = 1;
    if (sets_both)
        pair.second = 2;
    return pair.first + pair.second; /* add_members */
}

#define GATHER(name, type, start, update)                                             \
    __dpa_global__ void name(uint32_t *out, uint32_t *in, uint32_t n, uint32_t mended) \
    {                                                                                 \
        type mask;                                                                    \
        if (mended)                                                                   \
            mask = start;                                                             \
        for (uint32_t i = 0; i < n; i++)                                              \
            update;                                                                   \
        out[0] = mask;                                                                \
        out[1] = n;                                                                   \
    }

GATHER(any_bits, uint32_t, 0, mask |= in[i]) /* any_bits */
GATHER(common_bits, uint32_t, ~0u, mask &= in[i]) /* common_bits */
GATHER(bit_for_each, uint64_t, 0, mask = 1ull << in[i] | mask) /* bit_for_each */
GATHER(narrow_bits, uint8_t, 0, mask |= in[i]) /* narrow_bits */
GATHER(constant_bit, uint32_t, 0, if (in[i] == 3) mask |= 4) /* constant_bit */

__dpa_global__ void settle_every_bit(uint32_t *out, uint32_t *in, uint32_t n, uint32_t has_mask)
{
    uint32_t mask;

    for (uint32_t i = 0; i < 4 * n; i++)
        if (in[i % n] & 1)
            mask |= 1u << i;
        else
            mask &= ~(1u << i);
    out[0] = mask;
}

__dpa_global__ void optional_mask(uint32_t *out, uint32_t *in, uint32_t n, uint32_t has_mask)
{
    uint16_t mask;

    if (has_mask)
        mask = 0;
    for (uint32_t i = 0; i < n; i++)
        if (has_mask)
            mask |= in[i];
    ((uint16_t *)out)[0] = has_mask;
    ((uint16_t *)out)[1] = mask;
}

__dpa_global__ void local_bit_fields(uint32_t *out, uint32_t *in, uint32_t n, uint32_t has_mask)
{
    struct { uint32_t valid : 1, count : 7, unused : 24; } word;

    word.valid = 1;
    word.count = n;
    word.count |= in[0];
    __builtin_memcpy(out, &word, sizeof(word));
}
