"""The bytes that stand for an exported object. They mean something only in this process."""

from __future__ import annotations

import os
from weakref import WeakValueDictionary

from doca_py._fake.abi.objects import HostObject, ObjectT
from doca_py._fake.abi.status import StatusError

_MARK = b"doca_py fake"
_TOKEN_SIZE = 16

_exported: WeakValueDictionary[bytes, HostObject] = WeakValueDictionary()
os.register_at_fork(after_in_child=_exported.clear)


def export(target: HostObject) -> bytes:
    """A new name for an object. All names have one length, as DOCA's hosts expect."""
    name = _MARK + os.urandom(_TOKEN_SIZE)
    _exported[name] = target
    return name


def withdraw(name: bytes) -> None:
    _exported.pop(name, None)


def resolve(name: bytes, kind: type[ObjectT], status: str = "INVALID_VALUE") -> ObjectT:
    if name is None:
        raise StatusError("INVALID_VALUE", "the export is NULL")
    name = bytes(name)
    target = _exported.get(name)
    if not name.startswith(_MARK) or len(name) != len(_MARK) + _TOKEN_SIZE:
        problem = "are cut short, or are not what a fake device exported"
    elif target is None or not target.started:
        problem = "name something that is closed, or in another process, which a fake cannot reach"
    elif isinstance(target, kind):
        return target
    else:
        problem = f"name {target}, and this call takes the export of a {kind.kind}"
    raise StatusError(status, f"these {len(name)} bytes {problem}")
