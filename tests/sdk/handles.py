"""The C pointers that stand for the fake's objects, and the rules for using them."""

import contextlib
import threading

from tests.sdk.misuse import Misuse

_POISON = b"\xdd"
_OBJECT_BYTES = 64
_ARENA_BYTES = 1 << 30

# rdma-core is thread safe, and a device is only named by the calls that take it.
_SHARED = ("ibv_", "mlx5dv_", "doca_dev")


class Pointer:
    def __init__(self, kind, target, address):
        self.kind = kind
        self.target = target
        self.address = address
        self.blocks = [(address, _OBJECT_BYTES)]
        self.original = self
        """For an alias, the pointer that it was made from."""
        self.held = set()
        """Pointers that stay valid while this one does, or another that holds them."""
        self.holders = 0
        self.users = []
        """The thread and the function of each call that is in progress on it."""

    def hold(self, other):
        if other is not self and other not in self.held:
            self.held.add(other)
            other.holders += 1


class Handles:
    """No address is used twice, and a freed one stays poisoned."""

    def __init__(self, caller):
        self._caller = caller
        self._start = self._next = caller.reserve(_ARENA_BYTES)
        self._by_address = {}
        self._by_target = {}
        self._lock = threading.RLock()

    def new(self, kind, target):
        pointer = Pointer(kind, target, self._allocate(_OBJECT_BYTES))
        self._by_address[pointer.address] = self._by_target[kind, id(target)] = pointer
        return pointer

    def of(self, kind, target, holder=None):
        """The pointer to an object of the fake. If the caller does not own it, `holder` does."""
        with self._lock:
            known = self._by_target.get((kind, id(target)))
            pointer = known or self.new(kind, target)
            if holder and (not known or known.holders):
                holder.hold(pointer)
            return pointer

    def keep(self, data, holder):
        """The address of a copy of `data` that lasts as long as `holder`, or else for good."""
        address = self._allocate(len(data))
        self._caller.write(address, data)
        if holder:
            holder.blocks.append((address, len(data)))
        return address

    def at(self, address, kind=None):
        pointer = self._by_address.get(address)
        if pointer is None and self._start <= address < self._next:
            raise Misuse(f"this {kind} has been freed")
        if pointer is None or kind not in (None, pointer.kind):
            raise Misuse(f"{address:#x} is not a {kind}")
        return pointer

    def free(self, pointer):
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

    def live(self):
        """The kinds of the objects that have not been freed."""
        return [each.kind for each in list(self._by_address.values())]

    def _allocate(self, size):
        with self._lock:
            address, self._next = self._next, self._next + size + -size % 16
            if self._next > self._start + _ARENA_BYTES:
                raise MemoryError("the test SDK has used up its addresses")
            return address

    @contextlib.contextmanager
    def exclusively(self, pointers, function):
        """Refuse other threads meanwhile. The same thread may come back in, from a callback."""
        pointers = {each.original for each in pointers if not each.kind.startswith(_SHARED)}
        thread = threading.get_ident()
        with self._lock:
            for pointer in pointers:
                for other, inside in pointer.users:
                    if other != thread:
                        raise Misuse(f"another thread is in {inside} on this {pointer.kind}")
            for pointer in pointers:
                pointer.users.append((thread, function))
        try:
            yield
        finally:
            with self._lock:
                for pointer in pointers:
                    pointer.users.pop()
