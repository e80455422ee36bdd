"""`Runtime.wait` for a coroutine."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from doca_py._errors import WaitTimeout
from doca_py._runtime import wall_clock
from doca_py._runtime.wait import backoff

if TYPE_CHECKING:
    from doca_py._runtime.interface import Runtime


@contextmanager
def after_waiting(timeout: float) -> Iterator[None]:
    """For a last wait of 0 s, whose error has the findings and the state of the device."""
    try:
        yield
    except WaitTimeout as error:
        text = str(error).replace("after 0 s", f"after {timeout:g} s", 1)
        error.args = (text.replace("(timeout 0 s)", f"(timeout {timeout:g} s)", 1),)
        raise


async def wait_on_loop(
    runtime: Runtime, done: Callable[[], bool], what: str, timeout: float
) -> None:
    """Let other tasks run until `done()`, which is not called again once it has been true."""
    import asyncio

    start = active = now = wall_clock.now()
    while not done():
        if now - start >= timeout:
            with after_waiting(timeout):
                runtime.wait(done, what, 0)
            return
        if runtime.poll():
            active = now
        await asyncio.sleep(0 if active == now else backoff(now - active))
        now = wall_clock.now()
    runtime.wait(lambda: True, what, 0)  # delivers the warnings of what has happened
