"""Keeps memory and callables alive for as long as the C object that uses them.

The records outlive a driver, since a C object may too.
"""

from __future__ import annotations

from typing import Any

from doca_py._driver.interface import Handle

_RECORDS: dict[Handle, Record] = {}


class Record:
    """What one C object uses. Its aliases, such as its `doca_ctx`, share the record."""

    def __init__(self, *handles: Handle) -> None:
        self.handles = set(handles)
        self.values: dict[tuple[str, str], Any] = {}

    def restore(self) -> None:
        """Undo `release`, because the object was not destroyed after all."""
        _RECORDS.update(dict.fromkeys(self.handles, self))


def of(handle: Handle) -> dict[tuple[str, str], Any]:
    """What is kept for an object, by the function and the parameter that it was passed as."""
    return _record(handle).values


def alias(handle: Handle, original: Handle) -> None:
    record = _RECORDS[handle] = _record(original)
    record.handles.add(handle)


def release(handle: Handle) -> Record:
    record = _RECORDS.get(handle) or Record()
    for each in record.handles:
        _RECORDS.pop(each, None)
    return record


def _record(handle: Handle) -> Record:
    return _RECORDS.setdefault(handle, Record(handle))
