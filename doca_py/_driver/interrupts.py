"""Ctrl-C and SIGTERM: deferred during short steps that must not be left half done."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import os
import threading
from collections.abc import Callable
from types import FrameType
from typing import Any, TypeVar

T = TypeVar("T")

_SIGNALS = (_signal.SIGINT, _signal.SIGTERM)
_main_thread = threading.main_thread().ident
_holder: InterruptsHeld | None = None
"""The outermost block that the main thread is in."""


class InterruptsHeld:
    """Defers the Python handlers of SIGINT and SIGTERM until its `with` block ends.

    The block must never wait, and blocks may nest. This uses `_signal` since the wrapper in
    `signal` costs as much as a launch on the fake.
    """

    __slots__ = ("_handlers", "_pending")

    def __enter__(self) -> None:
        global _holder
        if _holder is not None or threading.get_ident() != _main_thread:
            return
        self._handlers: dict[int, Callable[..., object]] = {}
        self._pending: dict[int, FrameType | None] = {}
        try:
            _holder = self
            for number in _SIGNALS:
                if callable(handler := _signal.getsignal(number)):
                    self._handlers[number] = handler
                    _signal.signal(number, self)
        except BaseException:
            # A signal came before both were held.
            self.__exit__()
            raise

    def __call__(self, number: int, frame: FrameType | None) -> None:
        self._pending[number] = frame

    def __exit__(self, *exception: object) -> None:
        global _holder
        if _holder is not self:
            return
        try:
            for number, handler in self._handlers.items():
                _signal.signal(number, handler)
            _holder = None
            while self._pending:
                number, frame = self._pending.popitem()
                self._handlers[number](number, frame)
        except BaseException:
            # One signal's handler raised. The other must still be restored and delivered.
            _holder = self
            self.__exit__()
            raise


def uninterrupted(function: Callable[..., T], *args: Any) -> T:
    """Call a function that never blocks, and handle a signal only once it has returned."""
    if _holder is not None:
        return function(*args)
    with InterruptsHeld():
        return function(*args)


class SigtermAsInterrupt:
    """Within its `with` block, SIGTERM raises KeyboardInterrupt. Only our programs use it.

    It raises once: `timeout` and CI runners send several, which must not cut the teardown short.
    A SIGTERM that is ignored or already has a handler is left alone.
    """

    received = False

    def __enter__(self) -> SigtermAsInterrupt:
        on_main_thread = threading.get_ident() == _main_thread
        if on_main_thread and _signal.getsignal(_signal.SIGTERM) == _signal.SIG_DFL:
            _signal.signal(_signal.SIGTERM, self)
        return self

    def __call__(self, number: int, frame: FrameType | None) -> None:
        if not self.received:
            self.received = True
            raise KeyboardInterrupt("SIGTERM")

    def __exit__(self, *exception: object) -> None:
        if _signal.getsignal(_signal.SIGTERM) is self:
            _signal.signal(_signal.SIGTERM, _signal.SIG_DFL)


def _after_fork() -> None:
    global _main_thread
    if _holder is not None and _main_thread != threading.get_ident():
        _holder._pending.clear()
        _holder.__exit__()  # its thread is gone
    _main_thread = threading.get_ident()
    # A forked child has nothing of ours to close, and `multiprocessing` ends it with SIGTERM.
    if type(handler := _signal.getsignal(_signal.SIGTERM)) is SigtermAsInterrupt:
        handler.__exit__()


os.register_at_fork(after_in_child=_after_fork)
