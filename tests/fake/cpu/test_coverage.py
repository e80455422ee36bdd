import pytest

import doca_py as dp

SOURCE = """#include <doca_dpa_dev.h>
static __attribute__((noinline)) void leave(volatile uint64_t *p)
{
    p[1]++;
    doca_dpa_dev_thread_reschedule();
} /* dead */
__dpa_global__ void body(uint64_t address)
{
    volatile uint64_t *p = (volatile uint64_t *)address;
    if (p[0] == 1) {
        p[2] = 5; /* missed */
        doca_dpa_dev_thread_finish();
        p[3] = 6; /* dead */
    }
    leave(p); /* run */
    p[3] = 7; /* dead */
} /* dead */
"""


@pytest.mark.parametrize("level", ["-O0", "-O2", "-Os"])
def test_lines_after_a_call_that_never_returns_are_not_counted(level):
    with dp.open("fake", seed=0, coverage=True) as device:
        ctx = device.context(dp.Program.from_source(SOURCE, cflags=[level]))
        words = ctx.to_device(bytes(32))
        thread = ctx.thread("body", words)
        thread.run()
        thread.notify()
        device.wait_until(lambda: words.read()[8])
        (lines,) = device.coverage().values()
    marked = [(n, text) for n, text in enumerate(SOURCE.splitlines(), 1) if "/*" in text]
    expected = {"dead": None, "missed": 0, "run": 1}
    assert [lines.get(n) for n, _ in marked] == [expected[text.split()[-2]] for _, text in marked]
