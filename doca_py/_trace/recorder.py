"""Collecting what a device does, for `device.trace`."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TextIO

from doca_py._driver.intercept import function_names, intercept
from doca_py._errors import ArgumentTypeError, ArgumentValueError, StateError
from doca_py._runtime.interface import Runtime
from doca_py._runtime.threaded import on_background_thread
from doca_py._script import warn
from doca_py._trace import spans
from doca_py._trace.spans import Span, Trace

MAX_SPANS = 1_000_000

_POLLING = frozenset(
    {
        "doca_dpa_peek_at_last_error",
        "doca_sync_event_get",
        "flexio_cmdq_is_empty",
        "flexio_err_status_get",
    }
)
"""Waits call these in a loop, so they are left out of traces."""


class Recorder:
    """A runtime's tracer. Times are relative to its creation."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._origin = runtime.clock()
        self._spans: list[Span] = []
        self._dropped = 0

    def span(
        self, group: str, track: str, name: str, start: float, end: float, /, **details: object
    ) -> None:
        if len(self._spans) >= MAX_SPANS:
            self._dropped += 1
            return
        start = max(start - self._origin, 0.0)
        end = max(end - self._origin, start)
        self._spans.append(Span(group, track, name, start * 1e6, end * 1e6, details))

    def host_call(self, name: str, call: Callable[..., Any], *args: Any) -> Any:
        details = {"kind": "call"}
        start = self._runtime.clock()
        try:
            return call(*args)
        except BaseException as error:
            details["error"] = getattr(error, "name", type(error).__name__)
            raise
        finally:
            track = "background" if on_background_thread() else threading.current_thread().name
            self.span("host", track, name, start, self._runtime.clock(), **details)

    def trace(self) -> Trace:
        runtime = self._runtime
        return Trace(self._spans.copy(), runtime.name, runtime.modelled_time, self._dropped)


@contextmanager
def recording(runtime: Runtime, path: str | os.PathLike[str]) -> Iterator[None]:
    """Record until the block ends, however it ends, and then write the file."""
    if runtime.tracer is not None:
        raise StateError("this device is being traced already, and traces cannot be nested")
    with _open(path) as file:
        recorder = Recorder(runtime)
        names = [name for name in function_names(runtime.driver) if name not in _POLLING]
        stop_intercepting = intercept(runtime.driver, recorder.host_call, names)
        runtime.tracer = recorder
        try:
            yield
        finally:
            runtime.tracer = None
            stop_intercepting()
            _save(recorder.trace(), file)


def _open(path: str | os.PathLike[str]) -> TextIO:
    """The file is opened before the run, so that a bad path fails early."""
    if not isinstance(path, (str, os.PathLike)):
        raise ArgumentTypeError(f"the trace's path must be a string or a Path, not {path!r:.60}")
    try:
        return open(path, "w", encoding="utf-8")
    except (OSError, ValueError) as error:
        raise ArgumentValueError(f"cannot write the trace: {error}") from None


def _save(trace: Trace, file: TextIO) -> None:
    try:
        with file:
            spans.write(trace, file)
    except OSError as error:
        raise ArgumentValueError(f"cannot write the trace to {file.name}: {error}") from None
    if trace.dropped:
        warn(f"a trace holds {MAX_SPANS:,} spans, so the last {trace.dropped:,} are left out")
