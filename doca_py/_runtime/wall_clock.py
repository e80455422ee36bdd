"""The wall clock on which every timeout is measured. It stops while a fake is paused.

There is one for the process, since one lock guards all its fakes and a pause holds them all up.
Call the two clocks through this module, because a pause replaces them.
"""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

now: Callable[[], float] = time.monotonic
cpu_time: Callable[[], float] = time.process_time

_is_stopped = False


@contextmanager
def stopped() -> Iterator[None]:
    """Stop `now` and `cpu_time`. Blocks may nest, but only one thread may be in one."""
    global now, cpu_time, _is_stopped
    was_stopped, wall, cpu = _is_stopped, now(), cpu_time()
    try:
        now, cpu_time, _is_stopped = (lambda: wall), (lambda: cpu), True
        yield
    finally:
        if not was_stopped:
            now, cpu_time = _going_on(time.monotonic, wall), _going_on(time.process_time, cpu)
            _is_stopped = False


def _going_on(source: Callable[[], float], moment: float) -> Callable[[], float]:
    lost = source() - moment
    return lambda: source() - lost
