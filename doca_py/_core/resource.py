"""Lifetimes: what an object depends on, and the order in which things close."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from operator import methodcaller
from typing import Any, ClassVar, NoReturn, TypeVar

import doca_py as dp
from doca_py import _arguments as arguments
from doca_py._driver.interface import Handle
from doca_py._driver.interrupts import InterruptsHeld
from doca_py._errors import ClosedError, DocaError, Error, StateError, WaitTimeout
from doca_py._public import public
from doca_py._runtime.interface import Runtime
from doca_py._script import warn

R = TypeVar("R", bound="Resource")

_leaked: list[Resource] = []
"""Objects that the device may still be using. Leaking them is safer than freeing them."""


class Stage:
    """When an object closes among its siblings, lowest first. This is DOCA's teardown order."""

    STREAM, QUEUE, COMPLETION, GROUP, THREAD, MAPPING, MEMORY, CONTEXT = range(8)


class _DriverCalls:
    """Guards driver calls that do not block.

    One Python thread makes them at a time, and only while the object is usable. Ctrl-C is deferred
    to the end of the block, so that `close` knows of all that the calls created.
    """

    __slots__ = ("_interrupts", "_resource")

    def __init__(self, resource: Resource) -> None:
        self._resource = resource
        self._interrupts = InterruptsHeld()

    def __enter__(self) -> None:
        resource = self._resource
        resource._check_usable()
        # Ctrl-C may end the wait for the lock. Once it is deferred, the lock is safe to keep.
        with resource._ready_lock():
            resource._check_usable()
            self._interrupts.__enter__()
            resource._lock.acquire()

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        try:
            if isinstance(error, DocaError):
                self._resource._raise_explained(error)
        finally:
            self._resource._lock.release()
            self._interrupts.__exit__()


class Resource:
    """An object that lives until it, or something that it depends on, is closed."""

    _stage: ClassVar[int] = Stage.MEMORY

    def __init_subclass__(cls) -> None:
        if cls.__name__ in dp._HOMES and cls.__module__.startswith("doca_py."):
            public(cls)

    def __init__(self, runtime: Runtime, lock: threading.RLock | None = None) -> None:
        self._runtime = runtime
        self._driver = runtime.driver
        self._raw: Handle = None
        self._lock = lock or threading.RLock()
        self._closed = False
        self._forked = False
        self._use_error: Callable[[], Error] | None = None
        self._supports: list[Resource] = []
        self._dependents: dict[Resource, None] = {}
        self._undo: list[Callable[[], object]] = []

    @property
    def raw(self) -> Any:
        """The C-level handle, for use with `device.driver`."""
        self._check_open()
        return self._raw

    @property
    def closed(self) -> bool:
        """Whether this object, or a parent, has been closed."""
        return self._closed

    def close(self) -> None:
        """Close everything that depends on this object, and then the object itself.

        Closing twice is harmless. A step that fails gives a DpaWarning, and the rest still run.
        """
        problems: list[str] = []
        if not self._forked:
            self._close(problems)
        for problem in problems:
            warn(problem)

    def __enter__(self: R) -> R:
        self._check_open()
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        words = [type(self).__name__, self._summary(), "(closed)" if self.closed else ""]
        return f"<{' '.join(filter(None, words))}>"

    def __reduce__(self) -> Any:
        raise StateError(f"a {type(self).__name__} cannot be copied or sent to another process")

    def _summary(self) -> str:
        return ""

    def _check_open(self) -> None:
        if self._closed:
            raise self._closed_error()

    def _check_usable(self) -> None:
        """Like `_check_open`, and also refuses an object that is open but can do no more."""
        if self._use_error is not None:
            raise self._use_error()

    def _check_alive(self) -> None:
        """Like `_check_usable`, and also asks whether device code has failed."""
        self._check_usable()

    def _limit(self, timeout: float | None) -> float:
        """The seconds that a wait on this object may take. The object must be usable."""
        self._check_usable()
        return arguments.seconds(timeout, self._runtime.timeout)

    def _closed_error(self) -> Error:
        name = type(self).__name__
        if self._forked:
            return StateError(
                f"this {name} belongs to the process that opened it and cannot be used after a "
                "fork; open a device in the child process instead"
            )
        return ClosedError(f"this {name} is closed")

    def _ready_lock(self) -> threading.RLock:
        """The lock to hold for driver calls on this object."""
        return self._lock

    def _explain(self, error: DocaError) -> Error:
        """What to raise for a failed driver call."""
        return error

    def _calling(self) -> _DriverCalls:
        return _DriverCalls(self)

    def _raise_explained(self, error: DocaError) -> NoReturn:
        explained = self._explain(error)
        if explained is error:
            raise error
        raise explained from None

    @contextmanager
    def _creating(self, parent: Resource, *others: Resource) -> Iterator[None]:
        """Guard a constructor's driver calls, and undo them all if one fails."""
        # Holding a new context's own lock stops other threads from polling it before it starts.
        with parent._calling(), self._lock:
            parent._check_alive()
            for other in others:
                other._check_open()
            self._depend_on(parent, *others)
            try:
                yield
            except BaseException:
                # The first error is the one to report, so failures of the clean-up are dropped.
                self._mark_closed()
                self._release([])
                raise

    def _own(self, raw: Handle, destroy: str) -> Handle:
        """Return `raw`, having arranged for `driver.<destroy>(raw)` at close."""
        self._undo.append(partial(methodcaller(destroy, raw), self._driver))
        return raw

    def _depend_on(self, *supports: Resource) -> None:
        for support in supports:
            self._supports.append(support)
            support._dependents[self] = None

    def _family(self) -> Iterator[Resource]:
        """This object and all that depends on it."""
        yield self
        for dependent in list(self._dependents):
            yield from dependent._family()

    def _mark_closed(self) -> None:
        self._closed = True
        self._use_error = self._closed_error

    def _disown_after_fork(self) -> None:
        for member in self._family():
            member._forked = True
            member._mark_closed()
        _leaked.append(self)

    def _drain(self, problems: list[str]) -> None:
        """Finish queued work. This is the first step of closing, while the object is usable."""

    def _quiesce(self, problems: list[str]) -> bool:
        """Stop whatever uses this object. False means that it cannot be released yet."""
        return True

    def _may_retry(self) -> bool:
        """Whether to repeat a failed teardown call. An object that is left blocks its parents."""
        return True

    def _close(self, problems: list[str]) -> bool:
        """Close, and tell whether all was released. An interrupted close resumes on the next."""
        if not self._closed:
            self._drain(problems)
            self._mark_closed()
        elif not (self._undo or self._dependents or self._supports):
            return True
        if self._quiesce(problems) and self._release(problems):
            return True
        # Its parent tries again when that closes.
        for member in self._family():
            member._mark_closed()
        if not self._supports and self not in _leaked:
            _leaked.append(self)
        return False

    def _release(self, problems: list[str]) -> bool:
        try:
            # Taking the lock lets a constructor on another thread finish and join the list.
            with self._ready_lock():
                newest_first = list(self._dependents)[::-1]
            newest_first.sort(key=lambda dependent: dependent._stage)
            if newest_first and not self._close_each(newest_first, problems):
                return False
            with self._ready_lock(), InterruptsHeld():
                self._run_undo(problems)
        except WaitTimeout:
            problems.append(f"{self!r} was not released, because another thread is using it")
            return False
        return True

    def _close_each(self, dependents: list[Resource], problems: list[str]) -> bool:
        return all(dependent._close(problems) for dependent in dependents)

    def _run_undo(self, problems: list[str]) -> None:
        while self._undo:
            step = self._undo.pop()
            try:
                step()
            except Error as error:
                problems.append(f"while closing a {type(self).__name__}: {error}")
                if self._may_retry():
                    with suppress(Error):
                        step()
        while self._supports:
            self._supports.pop()._dependents.pop(self, None)


class Memory(Resource):
    """An object that covers some bytes of the heap or of host memory."""

    _address: int
    _nbytes: int

    @property
    def address(self) -> int:
        """The address of the first byte: on the DPA for heap memory, and else on the host."""
        self._check_open()
        return self._address

    @property
    def nbytes(self) -> int:
        """The size in bytes."""
        return self._nbytes

    def _summary(self) -> str:
        return f"of {self._nbytes} bytes at {self._address:#x}"
