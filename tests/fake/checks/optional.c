/* Correct kernels that move unwritten bits about. Each gets an unwritten buffer and returns 6. */
#include <stdint.h>
#include <string.h>

#define KERNEL(name, type) __dpa_rpc__ uint64_t name(type *p)
#define APART __attribute__((noinline)) static
#define EACH for (int i = 0; i < count; i++)
#define BARRIER __asm__ volatile("" ::: "memory")

struct option {
    uint32_t has, value;
};

struct wide {
    uint64_t value, has;
};

struct bits {
    unsigned a : 3, b : 7;
    int c : 12;
    uint8_t d;
    uint64_t e : 40, f : 24;
};

struct named {
    uint8_t has;
    char name[200];
};

static volatile int eight = 8, one = 1;

/* Two of the eight have a value, which is 3. */
APART int fill(struct option *p)
{
    int count = eight;
    EACH if ((p[i].has = i % 4 == 1)) p[i].value = 3;
    return count;
}

KERNEL(select, struct option)
{
    int count = fill(p), total = 0;
    EACH
    {
        struct option o = p[i];
        total += o.has ? o.value : 0;
    }
    return total;
}

KERNEL(both_tests, struct option)
{
    int count = fill(p), total = 0;
    EACH
    {
        struct option o = p[i];
        if (o.has && o.value > 2 && o.value != 9)
            total += 3;
    }
    return total;
}

KERNEL(nested_select, struct option)
{
    int count = fill(p), total = 0;
    EACH
    {
        struct option o = p[i];
        total += o.has ? (o.value > 2 ? o.value : count * 7) : 0;
    }
    return total;
}

KERNEL(largest, struct option)
{
    uint32_t count = fill(p), best = 0;
    EACH
    {
        struct option o = p[i];
        if (o.has && o.value * 2 > best)
            best = o.value * 2;
    }
    return best;
}

KERNEL(mapped, struct option)
{
    int count = fill(p);
    EACH
    {
        struct option o = p[i], result;
        if ((result.has = o.has))
            result.value = o.value * 5 + 1;
        p[i + 8] = result;
    }
    BARRIER;
    return p[9].value - 10;
}

APART struct option doubled(struct option o)
{
    if (o.has)
        o.value *= 2;
    return o;
}

KERNEL(by_value, struct option)
{
    int count = fill(p);
    EACH p[i + 8] = doubled(p[i]);
    return p[9].value;
}

KERNEL(member_by_member, struct wide)
{
    p[0].has = 0;
    BARRIER;
    p[1].value = p[0].value;
    BARRIER;
    p[1].has = p[0].has;
    BARRIER;
    return p[1].has ? p[1].value : 6;
}

KERNEL(on_the_stack, void)
{
    struct option options[8], copies[8];
    int count = fill(options), total = 0;
    memcpy(copies, options, count * sizeof *options);
    EACH total += copies[i].has * 0 + (copies[i].has ? copies[i].value : 0);
    return total;
}

KERNEL(long_member, struct named)
{
    p[0].has = 0;
    BARRIER;
    struct named local = p[0];
    p[1] = local;
    BARRIER;
    return p[1].has ? strlen(p[1].name) : 6;
}

KERNEL(first_bits, struct bits)
{
    p->a = 5;
    BARRIER;
    return p->a + 1;
}

KERNEL(counted_bits, struct bits)
{
    p->b = one;
    p->c = -one;
    p->f = 0;
    for (int i = 0; i < eight / 4; i++) {
        BARRIER;
        p->b++;
        p->c -= one;
        p->f ^= one;
    }
    BARRIER;
    return p->c < 0 && p->b == 3 && !p->f ? p->b - p->c : 0;
}

APART void set_locally(struct bits *local)
{
    local->e = 6 * one;
}

KERNEL(local_bits, struct bits)
{
    struct bits local;
    set_locally(&local);
    *p = local;
    BARRIER;
    return p->e > 5 ? p->e : 0;
}

KERNEL(masked_by_hand, uint64_t)
{
    uint64_t mask = 255ull << 8 * one;
    *p = (*p & ~mask) | 6 << 8;
    BARRIER;
    return (*p & mask) >> 8;
}
