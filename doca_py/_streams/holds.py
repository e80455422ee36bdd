"""Keeping memory and objects in place while queued work needs them."""

from __future__ import annotations

import threading
import weakref
from collections import OrderedDict, deque
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from doca_py._core.owner import Child
from doca_py._core.resource import Resource, Stage

if TYPE_CHECKING:
    from doca_py._dpa.context import Context
    from doca_py._dpa.mmap import Mmap

MAX_REGISTRATIONS = 256
"""How many host registrations are kept for reuse."""

MAX_WHOLE_ARRAY = 2**30
"""Registering pins memory, so beyond this size a slice does not bring its whole array along."""


class Holds:
    """What one operation keeps from being freed. Releasing twice is harmless."""

    def __init__(self, keeper: Keeper) -> None:
        self._keeper = keeper
        self._held: list[Pin | Registration] = []
        self.memory: list[object] = []

    def add(self, held: Pin | Registration) -> None:
        with self._keeper.lock:
            held.uses += 1
            self._held.append(held)

    def release(self) -> None:
        with self._keeper.lock:
            while self._held:
                held = self._held.pop()
                held.uses -= 1
                if not held.uses and held.unwanted:
                    self._keeper.overdue.append(held.dispose)
        self.memory.clear()


class Pin(Child):
    """Defers the release of an object that is closed while queued work uses it."""

    _stage = Stage.STREAM

    def __init__(self, pinned: Child) -> None:
        super().__init__(pinned._owner)
        self.uses = 0
        self.mmap: Mmap | None = None
        self._pinned = pinned
        self._depend_on(pinned)

    @property
    def unwanted(self) -> bool:
        return self._closed

    def dispose(self) -> None:
        _resume_closing(self._pinned)

    def _come_to_rest(self, problems: list[str]) -> bool:
        # A context has halted the device by the time that it closes its objects.
        return not self.uses or self._owner._closed


def _resume_closing(resource: Resource) -> None:
    if isinstance(resource, Child) and resource._closed:
        supports = list(resource._supports)
        resource.close()
        for support in supports:
            _resume_closing(support)


class Registration:
    """An mmap of host memory. It does not keep the memory alive: each copy does that."""

    def __init__(self, mmap: Mmap, array: weakref.ref[Any]) -> None:
        self.mmap = mmap
        self.array = array
        self.uses = 0
        self.unwanted = False

    def dispose(self) -> None:
        self.mmap.close()


class _Borrowed:
    """Lets NumPy make an array of another's memory, without keeping that one alive.

    It does keep what lies under that array, if anything, so that this outlasts the mmap.
    """

    def __init__(self, under: object, address: int, nbytes: int, writable: bool) -> None:
        self._under = under.obj if isinstance(under, memoryview) else under
        self.__array_interface__ = {
            "version": 3,
            "shape": (nbytes,),
            "typestr": "|u1",
            "data": (address, not writable),
        }


_Key = tuple[int, int, int, bool]
"""The id of an array, and the address, the size and the writability of what is registered."""


class Keeper:
    """The pins and the host registrations of one context."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self.lock = threading.RLock()
        self.overdue: deque[Callable[[], object]] = deque()
        """Clean-ups that came due where nothing may block."""
        self._pins: dict[Child, Pin] = {}
        self._registrations: OrderedDict[_Key, Registration] = OrderedDict()
        self._freed: deque[_Key] = deque()
        self._stand_ins: weakref.WeakValueDictionary[tuple[int, int, bool], np.ndarray[Any, Any]]
        self._stand_ins = weakref.WeakValueDictionary()

    def pin(self, resource: Child, holds: Holds) -> Pin:
        with self.lock:
            pin = self._pins.get(resource)
            if pin is None:
                resource._check_open()
                pin = self._pins[resource] = Pin(resource)
                pin._undo.append(lambda: self._pins.pop(resource))
            holds.add(pin)
        # From here on a close on another thread sees the pin, and before that we see the close.
        resource._check_open()
        return pin

    def heap_mmap(self, buffer: Child, holds: Holds) -> int:
        """The handle of an mmap of a whole heap buffer, which lasts as long as the buffer."""
        pin = self.pin(buffer, holds)
        if pin.mmap is None:
            pin.mmap = self._context.mmap(buffer)
        return pin.mmap.handle

    def host_mmap(self, view: memoryview, address: int, holds: Holds) -> int:
        """The handle of an mmap that covers `view`, which is at `address`."""
        array = _owning_array(view)
        if array is None:
            array = self._stand_in(view, address)
        holds.memory.append(array)
        key = _extent(array, view, address)
        with self.lock:
            registration = self._registrations.get(key)
            # A new array can have both the id and the address of a dead one, on other pages.
            if registration and registration.array() is array:
                self._registrations.move_to_end(key)
                holds.add(registration)
                return registration.mmap.handle
        mmap = self._context.mmap(np.asarray(_Borrowed(array.base, *key[1:])))
        # The collector may run the callback inside a driver call, so it only takes a note.
        registration = Registration(mmap, weakref.ref(array, lambda _: self._freed.append(key)))
        with self.lock:
            holds.add(registration)
            self._remember(key, registration)
        return mmap.handle

    def tidy(self) -> None:
        """Release what is no longer needed, unless another thread is in a call on the context."""
        if self._freed:
            self._forget_freed()
        while self.overdue and self._context._lock_is_free():
            try:
                clean_up = self.overdue.popleft()
            except IndexError:
                return
            clean_up()

    def _stand_in(self, view: memoryview, address: int) -> np.ndarray[Any, Any]:
        """An array over other memory, which the queued copies of that memory share.

        Nothing tells when a bytearray or the like moves or goes, so it ends with the last of them.
        """
        key = address, view.nbytes, view.readonly
        with self.lock:
            return self._stand_ins.setdefault(key, np.frombuffer(view, np.uint8))

    def _remember(self, key: _Key, registration: Registration) -> None:
        self._forget(key)
        self._registrations[key] = registration
        if len(self._registrations) > MAX_REGISTRATIONS:
            self._forget(next(iter(self._registrations)))

    def _forget(self, key: _Key) -> None:
        registration = self._registrations.pop(key, None)
        if registration is not None:
            registration.unwanted = True
            if not registration.uses:
                self.overdue.append(registration.dispose)

    def _forget_freed(self) -> None:
        with self.lock:
            while self._freed:
                key = self._freed.popleft()
                registration = self._registrations.get(key)
                if registration and registration.array() is None:
                    self._forget(key)


def _owning_array(view: memoryview) -> np.ndarray[Any, Any] | None:
    """The outermost array around a view. Its memory stays in place for as long as it lives."""
    array = None
    candidate: object = view.obj
    while isinstance(candidate, np.ndarray):
        array, candidate = candidate, candidate.base
    return array


def _extent(array: np.ndarray[Any, Any], view: memoryview, address: int) -> _Key:
    """What to register for a view: all of its array where possible, for other slices to share."""
    if array.flags.forc and view.nbytes < array.nbytes <= MAX_WHOLE_ARRAY:
        start = array.__array_interface__["data"][0]
        if start <= address <= start + array.nbytes - view.nbytes:
            return id(array), start, array.nbytes, array.flags.writeable or not view.readonly
    return id(array), address, view.nbytes, not view.readonly
