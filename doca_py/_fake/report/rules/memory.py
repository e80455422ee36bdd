"""Findings about memory and the processor."""

from doca_py._fake.report.rule import Rule

RULES = (
    Rule(
        "out-of-bounds",
        "error",
        "An access leaves its allocation.",
        "check the index and the length against the allocation, which is sized in bytes",
        "assumed: a card may corrupt a neighbour instead of faulting",
    ),
    Rule(
        "use-after-free",
        "error",
        "An access or a copy hits heap memory that the host has freed, or a message that has "
        "been acknowledged.",
        "wait for the kernel, or close its thread, before closing the buffer; copy a message "
        "before acknowledging it",
        "documented: DOCA does not check that freed memory is out of use",
    ),
    Rule(
        "bad-address",
        "error",
        "An access hits no memory at all, a store hits constants, or a jump misses the code.",
        "pass the buffer itself as a 64-bit argument, and set every pointer before use",
        "assumed",
    ),
    Rule(
        "host-pointer",
        "error",
        "A host address is dereferenced without a window.",
        "copy the data to the heap (`to_device`, or in C `doca_dpa_h2d_memcpy` or "
        "`flexio_host2dev_memcpy`), or reach it through "
        "`doca_dpa_dev_mmap_get_external_ptr` or `flexio_dev_window_ptr_acquire`",
        "documented: kernels reach host memory only through a window or a copy",
    ),
    Rule(
        "misaligned",
        "error",
        "A load, store or atomic is not naturally aligned.",
        "align the data, mark the struct packed, or use `memcpy`",
        "reported: the DPA does not support such accesses",
    ),
    Rule(
        "stack-overflow",
        "error",
        "The stack grows past its size, which is 8 KiB on a card.",
        "move large arrays to the heap, and bound recursion",
        "reported: 8192 bytes for each thread, unchecked",
    ),
    Rule(
        "unsupported-instruction",
        "error",
        "The card lacks the instruction, such as LR/SC and so compare-and-swap.",
        "use atomic add, swap, and, or and xor; build a lock from a swap",
        "reported: BlueField-3 has the AMOs only, and no floating point",
    ),
    Rule(
        "trap",
        "error",
        "The kernel reached `__builtin_trap`, a breakpoint, `abort` or a failed assertion.",
        "see from the backtrace which condition led there",
        "assumed",
    ),
    Rule(
        "not-modelled",
        "error",
        "The kernel reached a library call that the fake does not model.",
        "run this kernel on a card; if the function is your own, add its source to the Program",
        "assumed: it is a limit of the fake, and says nothing about a card",
    ),
    Rule(
        "uninitialised-read",
        "warning",
        "A kernel depends on heap or stack bytes that were never written, or the host reads "
        "whole items of them.",
        "write the buffer first: `to_device` and `fill` do, as does `doca_dpa_memset` in C",
        "documented: heap memory is not zeroed, and C gives a local variable no value",
        default=False,
    ),
    Rule(
        "index-out-of-bounds",
        "warning",
        "An index is outside an array whose length the compiler knows.",
        "keep the index below the array's length; a flexible array must be the last member",
        "documented: C leaves it undefined, and the access hits whatever lies next to the array",
        default=False,
    ),
    Rule(
        "division-by-zero",
        "warning",
        "The divisor of `/` or `%` is zero.",
        "test the divisor first",
        "documented: C leaves it undefined, and RISC-V gives a value instead of a fault",
        default=False,
    ),
    Rule(
        "invalid-shift",
        "warning",
        "A shift count is negative, or is not below the width of the value.",
        "keep the count below the width, or widen the value first, as in `1ULL << n`",
        "documented: C leaves it undefined, and RISC-V uses only the count's low bits",
        default=False,
    ),
    Rule(
        "overlapping-copy",
        "warning",
        "The source and the destination of `memcpy`, `strcpy` or `strncpy` overlap.",
        "use `memmove`",
        "documented: C leaves it undefined",
        default=False,
    ),
    Rule(
        "dtype-mismatch",
        "warning",
        "A buffer that was filled from an array is passed as a pointer to another element type.",
        "give the array the kernel's type, as in `np.array(values, np.uint32)`, or pass "
        "`array.view(np.uint8)` if the kernel is meant to reinterpret the bytes",
        "assumed: the kernel gets the bytes as they are, which is seldom what was meant",
        default=False,
    ),
    Rule(
        "data-race",
        "warning",
        "Two of the threads, the transfers and the host touch the same bytes of the heap or of "
        "host memory, with nothing to order them. So do threads that set one sync event to "
        "different values, or that read one completion queue.",
        "use a lock or an atomic, fence around the flag, or wait for the launch, the event or "
        "the completion",
        "reported: DPA memory is coherent but weakly ordered",
        default=False,
    ),
    Rule(
        "heap-no-writeback",
        "warning",
        "The host polls heap bytes that a kernel has stored and not written back, or reads them "
        "without having waited for that kernel.",
        "call `__dpa_thread_memory_writeback()` after the stores, or wait for the kernel",
        "reported: a host that polled the heap saw old values until the fence was added",
        default=False,
    ),
)
