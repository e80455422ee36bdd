"""Host waits for streams: who is waiting, and whether the wait could ever end."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from doca_py import _arguments as arguments
from doca_py._errors import StateError, WaitTimeout
from doca_py._graph import reachable

if TYPE_CHECKING:
    from doca_py._dpa.context import Context
    from doca_py._streams.callbacks import Call
    from doca_py._streams.queue import Operation

Awaited = Callable[[], "list[Operation]"]
"""Returns the operations that must all end before a wait can."""

_MAX_PLACES = 10


class Caller:
    """A Python thread, or the callbacks of one stream, whichever threads happen to run them."""


class _ThreadState(threading.local):
    def __init__(self) -> None:
        self.thread = Caller()
        self.call: Call | None = None


_local = _ThreadState()


def current_call() -> Call | None:
    """The stream callback that this thread is in."""
    return _local.call


def caller() -> Caller:
    return _local.thread if _local.call is None else _local.call.queue.callbacks


@contextmanager
def running(call: Call) -> Iterator[None]:
    outer, _local.call = _local.call, call
    try:
        yield
    finally:
        _local.call = outer


def self_wait_error(call: Call) -> StateError:
    return StateError(
        f"the callback {call.name} waits for its own stream, {call.queue.name}, which waits for "
        "the callback to return. Queue the rest as another call(), or use another stream"
    )


def wait(
    context: Context, done: Callable[[], object], awaited: Awaited, what: str, timeout: float | None
) -> None:
    """Wait until `done()`. A timeout says where the streams concerned have got to."""
    runtime = context._runtime
    limit = arguments.seconds(timeout, runtime.timeout)
    call = _local.call
    try:
        if call is None:
            runtime.wait(done, what, limit)
        else:
            call.awaited = awaited
            runtime.wait(lambda: done() or _raise_if_deadlocked(awaited), what, limit)
    except WaitTimeout as error:
        _explain(error, awaited())
        raise
    finally:
        if call is not None:
            call.awaited = None


def blockers(operations: list[Operation]) -> list[Operation]:
    """These operations, then those that they wait for, and so on."""
    return list(reachable(operations, lambda operation: operation.waits_for()))


def deadlock(awaited: Awaited) -> StateError | None:
    """The error for a callback whose wait depends on its own return."""
    call = _local.call
    if call is None or not call.blocks_waiters():
        return None
    with call.queue.scheduler.queue_lock:
        return self_wait_error(call) if call in blockers(awaited()) else None


def _raise_if_deadlocked(awaited: Awaited) -> bool:
    if error := deadlock(awaited):
        raise error
    return False


def _explain(error: WaitTimeout, awaited: list[Operation]) -> None:
    places = []
    for operation in blockers(awaited)[:_MAX_PLACES]:
        queue = operation.queue
        if operation in queue.front():
            queue.timed_out_at = operation
        places.append(f"\n  {queue.name} is at: {operation.describe()}")
    summary, newline, rest = str(error).partition("\n")
    error.args = ("".join([summary, *places, newline, rest]),)
