"""FlexIO message streams, and the calls by which kernels print to them."""

from __future__ import annotations

import logging
from functools import partial

from doca_py._driver.constants import CONSTANTS
from doca_py._driver.interface import Attributes, Handle
from doca_py._fake.abi.device_calls import device_call, int32, pointer, uint8
from doca_py._fake.abi.host_calls import HostCalls, unlocked
from doca_py._fake.abi.objects import HostObject
from doca_py._fake.abi.status import given, require, require_range
from doca_py._fake.cpu.isa.abi import Varargs
from doca_py._fake.flexio.process import NOWHERE, FlexioProcess
from doca_py._fake.hw.activation import Activation
from doca_py._fake.hw.output import Output
from doca_py._fake.libc.printf import MAX_TEXT, render
from doca_py._fake.sim.lock import LOCK

DEFAULT_STREAM = CONSTANTS["FLEXIO_MSG_DEV_DEFAULT_STREAM_ID"]
INFO = CONSTANTS["FLEXIO_MSG_DEV_INFO"]

_MAX_STREAMS = CONSTANTS["FLEXIO_MSG_DEV_MAX_STREAMS_AMOUNT"]
_ASYNC = CONSTANTS["FLEXIO_MSG_DEV_SYNC_MODE_ASYNC"]
_TRACER = CONSTANTS["FLEXIO_MSG_DEV_SYNC_MODE_TRACER"]
_SMALLEST_BUFFER = 2048
_BROADCAST = 0xFF
_ALWAYS = CONSTANTS["FLEXIO_MSG_DEV_ALWAYS_PRINT"]
_LOGGING_LEVELS = {
    _ALWAYS: logging.INFO,
    CONSTANTS["FLEXIO_MSG_DEV_ERROR"]: logging.ERROR,
    CONSTANTS["FLEXIO_MSG_DEV_WARN"]: logging.WARNING,
    INFO: logging.INFO,
    CONSTANTS["FLEXIO_MSG_DEV_DEBUG"]: logging.DEBUG,
}


class Stream(HostObject):
    """An asynchronous one holds its messages until a flush, and drops those that do not fit."""

    kind = "message stream"

    def __init__(self, owner: FlexioProcess, output: Output, level: int, room: int | None) -> None:
        require(len(owner.streams) < _MAX_STREAMS, "FULL", f"all {_MAX_STREAMS} streams are open")
        super().__init__(owner.card, owner)
        self.owner = owner
        self.output = output
        self.id = next(id for id in range(_MAX_STREAMS) if id not in owner.streams)
        self.level = INFO if self.id == DEFAULT_STREAM else level
        self._room = room
        self._held = ""
        owner.streams[self.id] = self
        if self.id == DEFAULT_STREAM:
            owner.process.output = output

    def send(self, caller: Activation, text: str, logging_level: int) -> None:
        if self._room is None:
            caller.print(self.output, text, logging_level)
        elif len(self._held) + len(text) <= self._room:
            self._held += text

    def flush(self) -> None:
        text, self._held = self._held, ""
        if text:
            self.card.output.put(partial(self.output.write, text))
            self.card.scheduler.note_change(host_can_see=True)

    def destroy(self, status: str = "IN_USE") -> None:
        self.flush()
        super().destroy(status)
        del self.owner.streams[self.id]
        if self.id == DEFAULT_STREAM:
            self.owner.process.output = NOWHERE


def _checked_level(level: int) -> int:
    require_range("the level", level, 0, CONSTANTS["FLEXIO_MSG_DEV_DEBUG"])
    problem = "FLEXIO_MSG_DEV_ALWAYS_PRINT is not a level for a stream"
    require(level != _ALWAYS, "INVALID_VALUE", problem)
    return level


class MessageCalls(HostCalls):
    flexio_msg_stream_get_id = Stream.getter("id")

    def flexio_msg_stream_create(
        self, owner: FlexioProcess, stream_fattr: Attributes | None, out: Handle, ppthread: Handle
    ) -> Handle:
        attributes = given(stream_fattr)
        owner.working()
        size, mode = attributes.get("data_bsize", 0), attributes.get("sync_mode", 0)
        is_valid = size >= _SMALLEST_BUFFER and size.bit_count() == 1
        require(is_valid, "INVALID_VALUE", f"data_bsize is {size}, not a power of two from 2048")
        require(mode != _TRACER, "NOT_SUPPORTED", "the fake does not model the tracer mode")
        require(hasattr(out, "write"), "INVALID_VALUE", "the output is not an open file")
        level = _checked_level(attributes.get("level", 0))
        return Stream(owner, out, level, size if mode == _ASYNC else None)

    @unlocked
    def flexio_msg_stream_destroy(self, stream: Handle) -> None:
        with LOCK:
            Stream.of(stream).destroy()
        self._card.output.deliver()

    @unlocked
    def flexio_msg_stream_flush(self, stream: Handle) -> None:
        with LOCK:
            Stream.of(stream).flush()
        self._card.output.deliver()

    def flexio_msg_stream_level_set(self, stream: Handle, level: int) -> None:
        Stream.of(stream).level = _checked_level(level)


def _send(caller: Activation, stream_id: int, level: int, message: bytes) -> int:
    if level not in _LOGGING_LEVELS:
        return 0
    owner, text = caller.process.owner, message.decode(errors="replace")
    if not isinstance(owner, FlexioProcess):
        # Assumed: a DOCA context's log is the default stream of the process under it.
        if level <= INFO:
            caller.print(caller.process.output, text, _LOGGING_LEVELS[level])
        return len(message)
    streams = [Stream.of(s) for id, s in owner.streams.items() if stream_id in (id, _BROADCAST)]
    if not streams:
        caller.warn("flexio-no-stream", f"{owner} has no open message stream {stream_id}")
    for stream in streams:
        if level <= stream.level:
            stream.send(caller, text, _LOGGING_LEVELS[level])
    return len(message)


@device_call
def flexio_dev_msg(
    caller: Activation, stream: int32, level: uint8, template: pointer, values: Varargs
) -> int32:
    return _send(caller, stream, level, render(caller, template, values))


@device_call
def flexio_dev_puts(caller: Activation, context: pointer, text: pointer) -> int32:
    return _send(caller, DEFAULT_STREAM, _ALWAYS, caller.hart.read_string(text, MAX_TEXT))
