"""FlexIO message streams, as the host sees them."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from doca_py._driver.constants import CONSTANTS
from doca_py._driver.interface import Attributes, Handle
from doca_py._fake.abi.objects import (
    HostCalls,
    HostObject,
    Refusal,
    blocking,
    require,
    require_range,
)
from doca_py._fake.flexio.apps import given
from doca_py._fake.flexio.process import NOWHERE, FlexioProcess
from doca_py._fake.hw.card import LOCK
from doca_py._fake.hw.output import Output

if TYPE_CHECKING:
    from doca_py._fake.hw.activation import Activation

DEFAULT_STREAM = CONSTANTS["FLEXIO_MSG_DEV_DEFAULT_STREAM_ID"]
INFO = CONSTANTS["FLEXIO_MSG_DEV_INFO"]

_MAX_STREAMS = CONSTANTS["FLEXIO_MSG_DEV_MAX_STREAMS_AMOUNT"]
_ASYNC = CONSTANTS["FLEXIO_MSG_DEV_SYNC_MODE_ASYNC"]
_TRACER = CONSTANTS["FLEXIO_MSG_DEV_SYNC_MODE_TRACER"]
_SMALLEST_BUFFER = 2048


class Stream(HostObject):
    """An asynchronous one holds its messages until a flush, and drops those that do not fit."""

    kind = "message stream"

    def __init__(self, owner: FlexioProcess, output: Output, level: int, room: int | None) -> None:
        require(len(owner.streams) < _MAX_STREAMS, "FULL", f"all {_MAX_STREAMS} streams are open")
        super().__init__(owner.engine, owner)
        self.owner = owner
        self.output = output
        self.id = next(id for id in range(_MAX_STREAMS) if id not in owner.streams)
        self.level = INFO if self.id == DEFAULT_STREAM else level
        self._room = room
        self._held = ""
        owner.streams[self.id] = self
        if self.id == DEFAULT_STREAM:
            owner.process.output = output

    def send(self, activation: Activation, text: str, logging_level: int) -> None:
        if self._room is None:
            activation.print(self.output, text, logging_level)
        elif len(self._held) + len(text) <= self._room:
            self._held += text

    def flush(self) -> None:
        text, self._held = self._held, ""
        if text:
            self.engine.outbox.put(partial(self.output.write, text))
            self.engine.show()

    def destroy(self, status: str = "IN_USE") -> None:
        self.flush()
        super().destroy(status)
        del self.owner.streams[self.id]
        if self.id == DEFAULT_STREAM:
            self.owner.process.output = NOWHERE


def _checked_level(level: int) -> int:
    require_range("the level", level, 0, CONSTANTS["FLEXIO_MSG_DEV_DEBUG"])
    if level == CONSTANTS["FLEXIO_MSG_DEV_ALWAYS_PRINT"]:
        raise Refusal("INVALID_VALUE", "FLEXIO_MSG_DEV_ALWAYS_PRINT is not a level for a stream")
    return level


class MessageCalls(HostCalls):
    def flexio_msg_stream_create(
        self, process: Handle, stream_fattr: Attributes | None, out: Handle, ppthread: Handle
    ) -> Handle:
        owner, attributes = FlexioProcess.of(process), given(stream_fattr)
        owner.working()
        size, mode = attributes.get("data_bsize", 0), attributes.get("sync_mode", 0)
        if size < _SMALLEST_BUFFER or size & (size - 1):
            raise Refusal("INVALID_VALUE", f"data_bsize is {size}, not a power of two from 2048")
        require(mode != _TRACER, "NOT_SUPPORTED", "the fake does not model the tracer mode")
        require(hasattr(out, "write"), "INVALID_VALUE", "the output is not an open file")
        level = _checked_level(attributes.get("level", 0))
        return Stream(owner, out, level, size if mode == _ASYNC else None)

    @blocking
    def flexio_msg_stream_destroy(self, stream: Handle) -> None:
        with LOCK:
            Stream.of(stream).destroy()
        self._engine.outbox.deliver()

    @blocking
    def flexio_msg_stream_flush(self, stream: Handle) -> None:
        with LOCK:
            Stream.of(stream).flush()
        self._engine.outbox.deliver()

    def flexio_msg_stream_get_id(self, stream: Handle) -> int:
        return Stream.of(stream).id

    def flexio_msg_stream_level_set(self, stream: Handle, level: int) -> None:
        Stream.of(stream).level = _checked_level(level)
