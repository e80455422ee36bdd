"""Findings about kernels that wait for ever, and about work that is left at close."""

from doca_py._fake.report.rule import Rule

RULES = (
    Rule(
        "lock-not-released",
        "warning",
        "A wait fails while a kernel spins on a lock whose holder has ended, or is waiting too.",
        "release the lock on every path, and take several locks in one order everywhere",
        "assumed: an atomic swap whose result is tested, or a ticket, takes a lock",
    ),
    Rule(
        "lock-not-initialised",
        "warning",
        "A wait fails while a kernel spins on a lock in memory that was never written.",
        "write the lock's free value first: `to_device` or `fill` does (in C, `doca_dpa_memset`), "
        "and allocating does not",
        "documented: C leaves the contents of fresh memory open",
    ),
    Rule(
        "rank-left-barrier",
        "warning",
        "A wait fails while some ranks wait, and another rank has ended without joining them. "
        "Without this check, the error's text still names it as a possible cause.",
        "let every rank reach each barrier: skip a rank's work, and do not return early",
        "assumed: ranks that wait after an add, or on one of a row of flags, are at a barrier",
        default=False,
    ),
    Rule(
        "endless-loop",
        "warning",
        "A wait fails while a kernel is in a loop that has no exit. Usually the compiler has "
        "moved the load of a flag out of it. The card's compiler may delete such a loop instead.",
        "declare the flag `volatile`, or read it with `__atomic_load_n`",
        "documented: C lets a compiler assume that nobody else changes a plain variable",
    ),
    Rule(
        "code-after-reschedule",
        "warning",
        "A wait fails while a thread sleeps, and has code that could run only if reschedule "
        "returned.",
        "each activation starts from the top: keep the thread's progress in the heap, and test it "
        "there",
        "documented: the next event enters the function anew",
    ),
    Rule(
        "store-wakes-nothing",
        "warning",
        "A wait fails while a thread sleeps, and the host has changed memory since it last woke.",
        "call `thread.notify()` or `handler.activate()` after the store, or poll without "
        "rescheduling",
        "documented: only a completion or a notification activates a thread",
    ),
    Rule(
        "transfer-lost",
        "warning",
        "A wait fails after `device.faults` has dropped a transfer and its completion.",
        "give the kernel's wait a time limit and post the transfer again, or withdraw the fault",
        "assumed: it is a fault that the test asked for",
    ),
    Rule(
        "work-abandoned",
        "warning",
        "A queue is closed while a transfer in it is unflushed, or its completion is still to "
        "come.",
        "flush the last operation, and wait for its completion before you signal the host",
        "documented: only its completion says that an operation has taken effect",
        default=False,
    ),
    Rule(
        "closed-while-running",
        "warning",
        "A thread, a context or a process is closed while its device code still runs or waits.",
        "tell the kernel to stop, and wait until it has, before you close",
        "reported: nothing stops a running kernel, and teardown then fails",
        default=False,
    ),
)
