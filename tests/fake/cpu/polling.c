/* Loops that wait, and loops that only seem to. */
#include <doca_dpa_dev.h>
#include <doca_dpa_dev_sync_event.h>
#include <dpaintrin.h>
#include <libflexio-dev/flexio_dev.h>

#define KERNEL(name) __dpa_rpc__ uint64_t name(volatile uint64_t *p)

KERNEL(plain)
{
    while (!p[0])
        ;
    return 1;
}

KERNEL(fenced)
{
    while (!p[0])
        __dpa_thread_system_fence();
    return 1;
}

KERNEL(counts_in_a_register)
{
    uint64_t spins = 0;
    while (!p[0])
        spins++;
    return spins;
}

KERNEL(counts_in_memory)
{
    while (!p[0])
        p[1]++;
    return 1;
}

KERNEL(backs_off)
{
    while (!p[0])
        for (volatile int i = 0; i < 20; i++)
            ;
    return 1;
}

static void nap(uint64_t cycles)
{
    uint64_t start = __dpa_thread_cycles();
    while (__dpa_thread_cycles() - start < cycles)
        ;
}

KERNEL(naps)
{
    while (!p[0])
        nap(5000);
    return 1;
}

KERNEL(naps_for_a_second)
{
    uint64_t start = __dpa_thread_cycles();
    while (!p[0] && __dpa_thread_cycles() - start < 1000000000)
        nap(5000);
    return __dpa_thread_cycles() - start;
}

KERNEL(naps_and_gives_up)
{
    for (int i = 0; i < 100 && !p[0]; i++)
        nap(5000);
    return __dpa_thread_cycles();
}

KERNEL(scans_four_flags)
{
    for (unsigned i = 0; !p[i]; i = (i + 1) % 4)
        ;
    return 1;
}

static __attribute__((noinline)) uint64_t look(volatile uint64_t *p) { return *p; }

KERNEL(through_a_function)
{
    while (!look(p))
        ;
    return 1;
}

KERNEL(under_a_lock)
{
    struct spinlock_s *lock = (struct spinlock_s *)(p + 2);
    spin_lock(lock);
    while (!p[0]) {
        spin_unlock(lock);
        spin_lock(lock);
    }
    spin_unlock(lock);
    return 1;
}

KERNEL(for_a_lock)
{
    p[2] = 1;
    spin_lock((struct spinlock_s *)(p + 2));
    return 1;
}

KERNEL(for_ever)
{
    for (;;)
        __dpa_compiler_barrier();
}

KERNEL(asks_the_library)
{
    uint64_t value;
    do
        doca_dpa_dev_sync_event_get(7, &value);
    while (!value);
    return value;
}

KERNEL(serves_events)
{
    for (uint64_t served = 0, value;; served = value)
        do
            doca_dpa_dev_sync_event_get(7, &value);
        while (value == served);
}

KERNEL(serves_flags)
{
    for (uint64_t served = 0;; p[1] = ++served)
        while (p[0] == served)
            ;
}

KERNEL(gives_up)
{
    for (uint64_t i = 0; i < 20000; i++)
        if (p[0])
            return 1;
    return 0;
}

KERNEL(gives_up_rarely)
{
    for (volatile uint64_t i = 0; !p[0] && !(i >> 14); i++)
        ;
    return 0;
}

KERNEL(signals)
{
    while (!p[0])
        doca_dpa_dev_sync_event_update_add(7, 1);
    return 0;
}

KERNEL(waits_a_second)
{
    uint64_t start = __dpa_thread_cycles();
    while (!p[0] && __dpa_thread_cycles() - start < 1000000000)
        ;
    return __dpa_thread_cycles() - start;
}

KERNEL(finds_the_longest_gap)
{
    uint64_t last = __dpa_thread_time() / 1024, end = last + 1000000, longest = 0;
    while (last < end) {
        uint64_t now = __dpa_thread_time() / 1024;
        longest = now - last > longest ? now - last : longest;
        last = now;
    }
    return longest;
}

KERNEL(adds_up_a_second)
{
    uint64_t last = __dpa_thread_cycles(), waited = 0;
    while (waited / 1000 < 1000000) {
        uint64_t now = __dpa_thread_cycles();
        waited += (uint32_t)(now - last);
        last = now;
    }
    return waited;
}
