"""The C pointers that stand for the fake's objects, and how long each lasts."""

from __future__ import annotations

import threading
from collections.abc import Callable

from doca_py._driver.interface import Handle
from doca_py._fake.capi.bridge.caller import Caller, Misuse, UnknownPointer

_POISON = b"\xdd"
_OBJECT_BYTES = 64
_LARGER = {"ibv_device": 1024, "ibv_context": 1024}  # rdma-core's headers show their members
_ARENA_BYTES = 1 << 26


class Pointer:
    def __init__(self, kind: str, target: Handle, address: int, size: int) -> None:
        self.kind = kind
        self.target = target
        self.address = address
        self.blocks = [(address, size)]
        self.original = self
        """For an alias, the pointer that it was made from."""
        self.held: dict[Pointer, None] = {}
        """Pointers that stay valid while this one does, or another that holds them."""
        self.holders = 0
        self.is_owned = False
        """Whether the caller has to release it."""
        self.on_free: list[Callable[[], object]] = []

    def hold(self, other: Pointer) -> None:
        if other is not self and other not in self.held:
            self.held[other] = None
            other.holders += 1


class Handles:
    """No address is used twice, and a freed one stays poisoned."""

    def __init__(self, caller: Caller) -> None:
        self._caller = caller
        self._arenas: list[range] = []
        self._free = range(0)
        self._by_address: dict[int, Pointer] = {}
        self._by_target: dict[tuple[str, int], Pointer] = {}
        self._lock = threading.RLock()

    def new(self, kind: str, target: Handle) -> Pointer:
        size = _LARGER.get(kind, _OBJECT_BYTES)
        pointer = Pointer(kind, target, self._allocate(size), size)
        self._by_address[pointer.address] = self._by_target[kind, id(target)] = pointer
        return pointer

    def of(self, kind: str, target: Handle, holder: Pointer | None = None) -> Pointer:
        """The pointer to an object of the fake. If the caller does not own it, `holder` does."""
        with self._lock:
            known = self._by_target.get((kind, id(target)))
            pointer = known or self.new(kind, target)
            if holder and (not known or known.holders):
                holder.hold(pointer)
            return pointer

    def keep(self, data: bytes, holder: Pointer | None) -> int:
        """The address of a copy of `data` that lasts as long as `holder`, or else for good."""
        address = self._allocate(len(data))
        self._caller.write(address, data)
        if holder:
            holder.blocks.append((address, len(data)))
        return address

    def at(self, address: int, kind: str | None = None) -> Pointer:
        pointer = self._by_address.get(address)
        if pointer is None and any(address in arena for arena in self._arenas):
            raise Misuse(f"this {kind} has been freed")
        if pointer is None:
            raise UnknownPointer(f"{address:#x} is not a {kind}")
        if kind not in (None, pointer.kind):
            raise Misuse(f"{address:#x} is not a {kind}, but a {pointer.kind}")
        return pointer

    def free(self, pointer: Pointer) -> None:
        with self._lock:
            if self._by_address.pop(pointer.address, None) is None:
                return
            key = (pointer.kind, id(pointer.target))
            if self._by_target.get(key) is pointer:
                del self._by_target[key]
            for address, size in pointer.blocks:
                self._caller.write(address, _POISON * size)
            for other in pointer.held:
                other.holders -= 1
                if not other.holders or other.original is pointer:
                    self.free(other)
        for release in pointer.on_free:
            release()

    def live(self) -> list[Pointer]:
        """Those that have not been freed, oldest first."""
        return list(self._by_address.values())

    def _allocate(self, size: int) -> int:
        size += -size % 16
        with self._lock:
            if size >= len(self._free):
                start = self._caller.reserve(_ARENA_BYTES + size)
                self._free = range(start, start + _ARENA_BYTES + size)
                self._arenas.append(self._free)
            address, self._free = self._free.start, self._free[size:]
            return address
