"""Carries out one C program's calls on the fake."""

from __future__ import annotations

import errno
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

from doca_py._driver.declarations import Function
from doca_py._errors import BackendError, DocaError
from doca_py._fake.capi.bridge.abi import Abi
from doca_py._fake.capi.bridge.caller import Apps, Caller, Misuse, Status
from doca_py._fake.capi.bridge.calls import Call
from doca_py._fake.capi.bridge.handles import Handles
from doca_py._fake.capi.bridge.values import Values


class Bridge(ABC):
    def __init__(self, abi: Abi, caller: Caller, apps: Apps) -> None:
        self.abi, self.caller, self.apps = abi, caller, apps
        self.handles = Handles(caller)

    @abstractmethod
    def invoke(self, call: Call) -> Any:
        """Call the driver with `call.inputs`, and return its result."""

    @abstractmethod
    def report(self, function: Function, error: DocaError | BackendError | Misuse) -> None:
        """Say why a call is about to fail."""

    def call(self, function: Function, words: Sequence[int]) -> tuple[int, int]:
        """The C function's result, and its errno."""
        values = Values(self.abi, self.caller, self.handles, self.apps, function.name)
        try:
            with ExitStack() as memory:
                call = Call(values, function, words, memory)
                return call.finish(self.invoke(call)), 0
        except Status as status:
            failure = status.args[0]
        except DocaError as error:
            self.report(function, error)
            failure = error.name
        except BackendError as error:
            self.report(function, error)
            failure = "DOCA_ERROR_NOT_SUPPORTED"
        except Misuse as error:
            self.report(function, error)
            failure = "DOCA_ERROR_UNEXPECTED"
        return self.failed(function.name, function.result, failure)

    def failed(self, name: str, result: str, failure: str | int) -> tuple[int, int]:
        """The result and the errno of a function that fails with a status or an errno's name."""
        if isinstance(failure, int):
            return failure, 0
        code, values = getattr(errno, failure, errno.EINVAL), self.abi.values
        if result == "doca_error_t":
            is_known = failure.startswith("DOCA") and failure in values
            return values[failure if is_known else "DOCA_ERROR_DRIVER"], 0
        if result == "flexio_status":
            return values[failure if failure.startswith("FLEXIO") else "FLEXIO_STATUS_FAILED"], 0
        if result.endswith("*") or result == "uint8_t":
            return 0, code
        return (code if name.startswith(("ibv_", "mlx5dv_")) else -1), code
