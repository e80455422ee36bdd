"""How a modelled host call fails."""

from __future__ import annotations

from doca_py._driver.interface import Attributes, HostBuffer
from doca_py._driver.status import doca_error
from doca_py._errors import DocaError
from doca_py._fake.hw.process import Process
from doca_py._values import byte_view


class StatusError(Exception):
    """Raised inside a host call, which then fails with a DocaError that names the function.

    `status` is a whole name such as "FLEXIO_STATUS_TIMEOUT" or "ENOMEM", or DOCA's without its
    prefix. FlexIO and verbs calls turn DOCA's into their own.
    """

    def __init__(self, status: str, detail: str) -> None:
        super().__init__(status, detail)
        self.status = status
        self.detail = detail

    def as_error(self, function: str) -> DocaError:
        name = self.status
        if function.startswith("doca_"):
            name = f"DOCA_ERROR_{name}"
        elif function.startswith("flexio_"):
            name = name if name.startswith("FLEXIO_") else "FLEXIO_STATUS_FAILED"
        elif not name.startswith("E"):
            name = "EBUSY" if name == "IN_USE" else "EINVAL"
        return doca_error(function, name, self.detail)


def require(condition: object, status: str, detail: str) -> None:
    if not condition:
        raise StatusError(status, detail)


def require_range(name: str, value: int, lowest: int, highest: int) -> None:
    if not lowest <= value <= highest:
        raise StatusError(
            "INVALID_VALUE", f"{name} is {value}, and must be from {lowest} to {highest}"
        )


def rounded_size(name: str, size: int, most: int) -> int:
    """DOCA rounds the size of a queue or a table up to a power of two."""
    require_range(name, size, 1, most)
    return 1 << (size - 1).bit_length()


def require_alive(process: Process, status: str = "BAD_STATE") -> Process:
    if process.dead:
        cause = f": {process.failure.message}" if process.failure else ""
        raise StatusError(status, f"{process.owner} is in the fatal state{cause}")
    return process


def given(attributes: Attributes | None) -> Attributes:
    if attributes is None:
        raise StatusError("INVALID_VALUE", "the attributes are NULL")
    return attributes


def host_bytes(buffer: HostBuffer, size: int, *, writable: bool = False) -> memoryview:
    """The first `size` bytes of a buffer that stands for a `void *`."""
    require(buffer is not None, "INVALID_VALUE", "the host pointer is NULL")
    view = byte_view(buffer, "the host buffer", writable=writable)
    problem = f"the size is {size}, and the host buffer has {len(view)}"
    require(0 < size <= len(view), "INVALID_VALUE", problem)
    return view[:size]
