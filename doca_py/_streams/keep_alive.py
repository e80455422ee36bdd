"""Keeping memory and objects in place while queued work needs them."""

from __future__ import annotations

import threading
import weakref
from collections import OrderedDict, deque
from collections.abc import Callable
from typing import Any

import numpy as np

import doca_py as dp
from doca_py._core.owner import Child
from doca_py._core.resource import Resource, Stage

MAX_REGISTRATIONS = 256
"""How many host registrations are kept for reuse."""

MAX_WHOLE_ARRAY = 2**30
"""Registering pins memory, so a slice of a larger array is registered by itself."""


class KeepAlive:
    """The memory and objects that one operation needs. Releasing twice is harmless."""

    def __init__(self, cache: RegistrationCache) -> None:
        self._cache = cache
        self._held: list[Pin | Registration] = []
        self.memory: list[object] = []

    def add(self, held: Pin | Registration) -> None:
        with self._cache.lock:
            held.uses += 1
            self._held.append(held)

    def release(self) -> None:
        with self._cache.lock:
            while self._held:
                held = self._held.pop()
                held.uses -= 1
                if not held.uses and held.is_retired:
                    self._cache.deferred.append(held.dispose)
        self.memory.clear()


class Pin(Child):
    """Defers the release of an object that is closed while queued work uses it."""

    _stage = Stage.STREAM

    def __init__(self, pinned: Child) -> None:
        super().__init__(pinned._owner)
        self.uses = 0
        self.mmap: dp.Mmap | None = None
        self._pinned = pinned
        self._depend_on(pinned)

    @property
    def is_retired(self) -> bool:
        return self._closed

    def dispose(self) -> None:
        _resume_closing(self._pinned)

    def _quiesce(self, problems: list[str]) -> bool:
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

    def __init__(self, mmap: dp.Mmap, array: weakref.ref[Any]) -> None:
        self.mmap = mmap
        self.array = array
        self.uses = 0
        self.is_retired = False

    def dispose(self) -> None:
        self.mmap.close()


class _ArrayInterface:
    """Describes an array's memory to NumPy, without a reference to the array.

    If the array has a base object, that is kept alive, so that the memory outlasts the mmap.
    """

    def __init__(self, base: object, address: int, nbytes: int, writable: bool) -> None:
        self._base = base.obj if isinstance(base, memoryview) else base
        self.__array_interface__ = {
            "version": 3,
            "shape": (nbytes,),
            "typestr": "|u1",
            "data": (address, not writable),
        }


_Key = tuple[int, int, int, bool]
"""The id of an array, and the address, the size and the writability of what is registered."""


class RegistrationCache:
    """The pins and the host registrations of one context."""

    def __init__(self, context: dp.Context) -> None:
        self._context = context
        self.lock = threading.RLock()
        self.deferred: deque[Callable[[], object]] = deque()
        """Clean-ups that may block, so that pollers leave them to `run_deferred`."""
        self._pins: dict[Child, Pin] = {}
        self._registrations: OrderedDict[_Key, Registration] = OrderedDict()
        self._freed: deque[_Key] = deque()
        self._wrappers: weakref.WeakValueDictionary[tuple[int, int, bool], np.ndarray[Any, Any]]
        self._wrappers = weakref.WeakValueDictionary()

    def pin(self, resource: Child, kept: KeepAlive) -> Pin:
        with self.lock:
            pin = self._pins.get(resource)
            if pin is None:
                resource._check_open()
                pin = self._pins[resource] = Pin(resource)
                pin._undo.append(lambda: self._pins.pop(resource))
            kept.add(pin)
        # Another thread may have closed it just before the pin was added.
        resource._check_open()
        return pin

    def heap_mmap(self, buffer: Child, kept: KeepAlive) -> int:
        """The handle of an mmap of a whole heap buffer, which lasts as long as the buffer."""
        pin = self.pin(buffer, kept)
        if pin.mmap is None:
            pin.mmap = self._context.mmap(buffer)
        return pin.mmap.handle

    def host_mmap(self, view: memoryview, address: int, kept: KeepAlive) -> int:
        """The handle of an mmap that covers `view`, which is at `address`."""
        array = _owning_array(view)
        if array is None:
            array = self._wrapper(view, address)
        kept.memory.append(array)
        key = _extent(array, view, address)
        with self.lock:
            registration = self._registrations.get(key)
            # A new array can have both the id and the address of a dead one, on other pages.
            if registration and registration.array() is array:
                self._registrations.move_to_end(key)
                kept.add(registration)
                return registration.mmap.handle
        mmap = self._context.mmap(np.asarray(_ArrayInterface(array.base, *key[1:])))
        # The collector may run the callback inside a driver call, so it only takes a note.
        registration = Registration(mmap, weakref.ref(array, lambda _: self._freed.append(key)))
        with self.lock:
            kept.add(registration)
            self._remember(key, registration)
        return mmap.handle

    def run_deferred(self) -> None:
        """Release what is no longer needed, unless another thread is in a call on the context."""
        if self._freed:
            self._forget_freed()
        while self.deferred and self._context._fair_lock.is_free():
            try:
                clean_up = self.deferred.popleft()
            except IndexError:
                return
            clean_up()

    def _wrapper(self, view: memoryview, address: int) -> np.ndarray[Any, Any]:
        """An array over memory that is not NumPy's, shared by the queued copies of that memory.

        A bytearray can move without notice, so the array lives only as long as those copies.
        """
        key = address, view.nbytes, view.readonly
        with self.lock:
            return self._wrappers.setdefault(key, np.frombuffer(view, np.uint8))

    def _remember(self, key: _Key, registration: Registration) -> None:
        self._forget(key)
        self._registrations[key] = registration
        if len(self._registrations) > MAX_REGISTRATIONS:
            self._forget(next(iter(self._registrations)))

    def _forget(self, key: _Key) -> None:
        registration = self._registrations.pop(key, None)
        if registration is not None:
            registration.is_retired = True
            if not registration.uses:
                self.deferred.append(registration.dispose)

    def _forget_freed(self) -> None:
        with self.lock:
            while self._freed:
                key = self._freed.popleft()
                registration = self._registrations.get(key)
                if registration and registration.array() is None:
                    self._forget(key)


def _owning_array(view: memoryview) -> np.ndarray[Any, Any] | None:
    """The array that a view is a slice of. Its memory stays in place for as long as it lives."""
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
