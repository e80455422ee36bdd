"""A message costs the same however many came before it."""

import gc
import sys

import pytest

from tests.fake.support import context
from tests.neutral.message_ends import PROGRAM, Echo

WARM_UP = 4200  # the fake remembers about this many freed regions


def lines_run(work):
    count = 0

    def trace(frame, event, arg):
        nonlocal count
        count += 1
        return trace

    previous = sys.gettrace()
    sys.settrace(trace)
    try:
        work()
    finally:
        sys.settrace(previous)
    return count


@pytest.mark.timeout(1800)
def test_time_and_memory_stay_constant(scale):
    with context(PROGRAM, seed=0, checks="all") as ctx:
        echo = Echo(ctx, 64)

        def talk(count):
            for _ in range(count // 50):
                for _ in range(50):
                    echo.to_dpa.send(b"message")
                assert {echo.from_dpa.receive() for _ in range(50)} == {b"message"}

        def blocks():
            gc.collect()
            return sys.getallocatedblocks()

        talk(100)
        early = lines_run(lambda: talk(100))
        talk(WARM_UP)
        before = blocks()
        talk(scale(1000, 100_000))
        assert blocks() - before < 500
        assert lines_run(lambda: talk(100)) < 1.2 * early
        assert ctx.device.findings == []
