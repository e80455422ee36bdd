"""Forwards what the device prints to `logging`."""

from __future__ import annotations

import contextlib
import logging
import os
import re
import select
import tempfile
import threading
import weakref
from collections.abc import Iterator

from doca_py._driver.interface import Handle
from doca_py._errors import BackendError
from doca_py._native.ffi.module import Module
from doca_py._runtime.device_log import log_device_line
from doca_py._runtime.threaded import BackgroundThread

# The tags are those in the device library of DOCA 2.10, and are assumed for later releases.
# FlexIO puts "/%3u/", the thread's number, before each print; a tag is a print of its own.
_THREAD = r"(?:/ *\d+/)?"
_TAG = re.compile(_THREAD + r"\[DOCA\]\[DPA DEVICE\]\[(\w+)\] ?" + _THREAD)
_LEVELS = {
    "ERR": logging.ERROR,
    "WRN": logging.WARNING,
    "INF": logging.INFO,
    "DBG": logging.DEBUG,
    "TRC": logging.INFO,
}
_LONGEST_LINE = 1 << 16


def records(line: str) -> Iterator[tuple[int, str]]:
    """Each message's level and text. A line holds several if some were printed with no newline."""
    untagged, *tagged = _TAG.split(line)
    if text := re.sub(f"^{_THREAD}", "", untagged):
        yield logging.INFO, text
    for tag, text in zip(tagged[::2], tagged[1::2], strict=True):
        yield _LEVELS.get(tag, logging.INFO), text


class PipeSink:
    """A named pipe that the SDK writes to. Unlike a file, it does not grow with the log."""

    def __init__(self, module: Module, source: str) -> None:
        self._module = module
        self._file: Handle = None
        self._closed = False
        try:
            self.path = os.path.join(tempfile.mkdtemp(prefix="doca_py-"), source)
            os.mkfifo(self.path, 0o600)
            # Opened for writing too, so that reads get no EOF between the SDK's opens.
            self._pipe = os.open(self.path, os.O_RDWR | os.O_NONBLOCK)
            self._stop = os.eventfd(0)
        except OSError as error:
            raise BackendError(f"cannot make a pipe for the device's log: {error}") from None
        # Also at exit, for a context that could not be closed.
        self._remove = weakref.finalize(self, _remove_pipe, self.path, os.getpid())
        self._reader = BackgroundThread("log", self._read)
        self._reader.start()

    @property
    def file(self) -> Handle:
        if self._file is None:
            ffi, lib = self._module.ffi, self._module.lib
            self._file = lib.fopen(os.fsencode(self.path), b"we") or None
            if self._file is None:
                raise BackendError(f"cannot open {self.path}: {os.strerror(ffi.errno)}")
            lib.setlinebuf(self._file)
        return self._file

    def close(self) -> None:
        if self._closed:
            return
        self._closed = True
        if self._file is not None:
            self._module.lib.fclose(self._file)
        os.eventfd_write(self._stop, 1)
        if self._reader is not threading.current_thread():
            self._reader.join()
        self._remove()

    def _read(self) -> None:
        events = select.poll()
        events.register(self._pipe, select.POLLIN)
        events.register(self._stop, select.POLLIN)
        pending = b""
        while self._pipe in dict(events.poll()):
            *lines, pending = (pending + os.read(self._pipe, _LONGEST_LINE)).split(b"\n")
            if len(pending) >= _LONGEST_LINE:
                lines, pending = [*lines, pending], b""
            _forward(lines)
        _forward([pending])
        os.close(self._pipe)
        os.close(self._stop)


def _remove_pipe(path: str, creator: int) -> None:
    if os.getpid() == creator:
        # DOCA writes its crash dumps beside the log; a folder that holds some stays.
        with contextlib.suppress(OSError):
            os.unlink(path)
            os.rmdir(os.path.dirname(path))


def _forward(lines: list[bytes]) -> None:
    for line in lines:
        for level, text in records(line.decode(errors="replace")):
            log_device_line(level, text)
