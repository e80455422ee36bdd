"""The self-test of a copy thread. No NVIDIA sample posts a copy or a wait."""

from __future__ import annotations

from contextlib import ExitStack
from typing import NamedTuple

import numpy as np

import doca_py as dp
from doca_py._core.host_memory import host_array
from doca_py._errors import BackendError, DocaError, WaitTimeout
from doca_py._streams.copy_thread import CopyThread, Descriptor

SELF_TEST_TIMEOUT = 5.0
"""Seconds that each of the test's three waits may take."""

_CHUNK = 4096
_SIZE = _CHUNK + 3


class SelfTestResult(NamedTuple):
    thread: CopyThread | None
    """The thread, ready for use, if it passed."""
    problem: str = ""
    never_woke: bool = False
    """Whether the doorbell failed, in which case copies may still work."""


def try_copy_thread(context: dp.Context, *, doorbell: bool) -> SelfTestResult:
    """Start a copy thread, and send some bytes at an odd address to the heap and back."""
    thread = None
    with ExitStack() as scratch:
        try:
            thread = CopyThread(context, doorbell=doorbell)
            _round_trip(context, thread, scratch)
        except BaseException as error:
            never_woke = thread is not None and thread.has("READY") and not thread.has("SAW_COPY")
            if thread is not None:
                thread.release()
            if not isinstance(error, (BackendError, DocaError, WaitTimeout)):
                raise
            return SelfTestResult(None, str(error).partition("\n")[0], never_woke)
    return SelfTestResult(thread)


def _round_trip(context: dp.Context, thread: CopyThread, scratch: ExitStack) -> None:
    memory = host_array((2, _SIZE))
    memory[0] = np.arange(_SIZE) % 251 + 1
    host = scratch.enter_context(context.mmap(memory))
    heap = context.mmap(scratch.enter_context(context.to_device(bytes(_SIZE))))
    # Let the thread go to sleep first, so that the copy has to wake it.
    thread.wait_for("READY", SELF_TEST_TIMEOUT)
    there = Descriptor(heap.address, host.address, _SIZE, _CHUNK, heap.handle, host.handle)
    back = Descriptor(host.address + _SIZE, heap.address, _SIZE, _CHUNK, host.handle, heap.handle)

    def ended() -> bool:
        thread.refresh()
        if thread.error is not None:
            raise thread.error
        return thread.completed == thread.submitted

    # One at a time, since a thread that wakes once may not wake again.
    for descriptor in (there, back):
        thread.submit(descriptor)
        thread.ring()
        context._wait(ended, "the copy", SELF_TEST_TIMEOUT)
    if not np.array_equal(*memory):
        raise BackendError("the copy completed, but its data is wrong")
