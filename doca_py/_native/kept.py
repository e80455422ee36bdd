"""Keeps memory and callables alive for as long as the C object that uses them.

The records outlive a driver, since a C object may too.
"""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Iterator
from typing import Any

from doca_py._driver.interface import Handle

Slot = tuple[str, str]
"""The function that was given a value, and its parameter."""


class _Record:
    """What one C object uses. Its aliases, such as its `doca_ctx`, share the record."""

    def __init__(self, handle: Handle) -> None:
        self.handles = {handle}
        self.values: dict[Slot, Any] = {}
        self.is_being_released = False


_RECORDS: dict[Handle, _Record] = {}
_lock = threading.RLock()


def keep(handle: Handle, slot: Slot, value: Any) -> None:
    _live_record(handle).values[slot] = value


def find(handle: Handle, slot: Slot) -> Any:
    return _RECORDS[handle].values[slot]


def alias(handle: Handle, original: Handle) -> None:
    with _lock:
        record = _RECORDS[handle] = _live_record(original)
        record.handles.add(handle)


@contextlib.contextmanager
def releasing(handle: Handle) -> Iterator[None]:
    """Surrounds the call that destroys an object, which may still run its callbacks or fail."""
    record = _RECORDS.get(handle) or _Record(handle)
    record.is_being_released = True
    try:
        yield
    except BaseException:
        record.is_being_released = False
        raise
    with _lock:
        for each in record.handles:
            if _RECORDS.get(each) is record:
                del _RECORDS[each]


def _live_record(handle: Handle) -> _Record:
    with _lock:
        record = _RECORDS.get(handle)
        # Another thread's new object can have this address before the releasing call has returned.
        if record is None or record.is_being_released:
            record = _RECORDS[handle] = _Record(handle)
        return record
