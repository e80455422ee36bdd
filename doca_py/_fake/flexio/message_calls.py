"""The calls by which FlexIO kernels print."""

from __future__ import annotations

import logging
from typing import TYPE_CHECKING

from doca_py._driver.constants import CONSTANTS
from doca_py._fake.abi.device_calls import device_call
from doca_py._fake.cpu.isa.abi import int32
from doca_py._fake.flexio.msg_stream import DEFAULT_STREAM, INFO
from doca_py._fake.flexio.process import FlexioProcess
from doca_py._fake.libc.printf import MAX_TEXT, render

if TYPE_CHECKING:
    from doca_py._fake.cpu.hart import Hart
    from doca_py._fake.hw.activation import Activation

_BROADCAST = 0xFF
_ALWAYS = CONSTANTS["FLEXIO_MSG_DEV_ALWAYS_PRINT"]
_LOGGING_LEVELS = {
    _ALWAYS: logging.INFO,
    CONSTANTS["FLEXIO_MSG_DEV_ERROR"]: logging.ERROR,
    CONSTANTS["FLEXIO_MSG_DEV_WARN"]: logging.WARNING,
    INFO: logging.INFO,
    CONSTANTS["FLEXIO_MSG_DEV_DEBUG"]: logging.DEBUG,
}


def _send(activation: Activation, stream_id: int, level: int, message: bytes) -> int:
    if level not in _LOGGING_LEVELS:
        return 0
    owner, text = activation.process.owner, message.decode(errors="replace")
    if not isinstance(owner, FlexioProcess):
        # Assumed: a DOCA context's log is the default stream of the process under it.
        if level <= INFO:
            activation.print(activation.process.output, text, _LOGGING_LEVELS[level])
        return len(message)
    streams = [s for s in owner.streams.values() if stream_id in (s.id, _BROADCAST)]
    if not streams:
        activation.warn("flexio-no-stream", f"{owner} has no open message stream {stream_id}")
    for stream in streams:
        if level <= stream.level:
            stream.send(activation, text, _LOGGING_LEVELS[level])
    return len(message)


@device_call()
def flexio_dev_msg(hart: Hart) -> int:
    return _send(hart.platform, int32(hart.x[10]), hart.x[11] & 0xFF, render(hart, 2))


@device_call()
def flexio_dev_puts(hart: Hart) -> int:
    return _send(hart.platform, DEFAULT_STREAM, _ALWAYS, hart.read_string(hart.x[11], MAX_TEXT))
