#include <stdint.h>

__dpa_rpc__ uint64_t classify(uint32_t *values, uint64_t n)
{
    volatile uint8_t small = 0;
    volatile uint64_t large = 0;
    for (uint64_t i = 0; i < n; i++) {
        if (values[i] < 3)
            small += 1; /* small */
        else if (values[i] > 1000)
            __builtin_trap(); /* never */
        else
            large += 2; /* large */
    }
    return small + large;
}

__dpa_rpc__ uint64_t count_up(uint32_t *values, uint64_t n)
{
    for (uint64_t i = 0; i < n; i++)
        values[i] = i; /* count_up */
    return 0;
}

static __attribute__((noinline)) uint64_t descend(volatile uint64_t *above, uint64_t depth)
{
    volatile uint64_t here = *above + 1;
    return depth ? descend(&here, depth - 1) + here : 0; /* descend */
}

__dpa_rpc__ uint64_t recurse(uint64_t depth)
{
    volatile uint64_t start = 0;
    return descend(&start, depth);
}

static __attribute__((noinline)) uint64_t big_frame(uint64_t size)
{
    volatile char *bytes = __builtin_alloca(size); /* big_frame */
    return bytes[0] = 1;
}

__dpa_rpc__ uint64_t allocate(uint64_t size)
{
    return big_frame(size) + 1; /* allocate */
}

__dpa_global__ void heartbeat(volatile uint64_t *stop_and_count)
{
    while (!stop_and_count[0])
        stop_and_count[1]++;
}

__dpa_global__ void stop_at(volatile uint64_t *stop_and_count, uint64_t count)
{
    while (stop_and_count[1] < count)
        ;
    stop_and_count[0] = 1;
}

uint64_t oddly_named(uint64_t x) __asm__("x1 = 1 / 0 #'");
__attribute__((noinline)) uint64_t oddly_named(uint64_t x) { return x * x; }

__dpa_rpc__ uint64_t call_oddly_named(uint64_t x)
{
    return oddly_named(x) + 1;
}
