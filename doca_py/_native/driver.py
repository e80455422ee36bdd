"""The Driver over the installed libraries."""

from __future__ import annotations

import contextlib
import functools
import threading
from collections.abc import Callable
from time import monotonic
from typing import Any

from doca_py._driver import declarations
from doca_py._driver.constants import CONSTANTS
from doca_py._driver.interface import Attributes, Driver, Handle
from doca_py._errors import ArgumentTypeError, BackendError, DocaError, Error, WaitTimeout
from doca_py._native.errors import Failures
from doca_py._native.ffi.module import Module
from doca_py._native.loader import Kernel
from doca_py._native.marshal import Call, bad_argument, host_memory

_BAD_ARGUMENTS = (AttributeError, OverflowError, TypeError, ValueError)
_SHORTEST_TIMEOUT = 3.0
"""Seconds. FlexIO is reported to give up on a call after 6 in one release, and 10 in another."""
_first_use = threading.Lock()


@functools.cache
def _bind(module: Module) -> tuple[dict[str, Call], Failures]:
    """The calls of one module. A process sets them up once, with the SDK's log."""
    failures = Failures(module)
    calls = {
        name: Call(function, module, failures)
        for name, function in declarations.functions().items()
        if hasattr(module.lib, name)
    }
    # The SDK's log only makes errors clearer, so the driver also works without it.
    with contextlib.suppress(KeyError, DocaError):
        log = calls["doca_log_backend_create_with_fd_sdk"](failures.log_descriptor)
        calls["doca_log_backend_set_sdk_level"](log, module.lib.DOCA_LOG_LEVEL_WARNING)
    return calls, failures


class NativeDriver(Driver):
    """Its methods derive from the declarations, but for the few that are written out here."""

    def __init__(self, module: Module) -> None:
        self._module = module
        with _first_use:
            self._calls, self._failures = _bind(module)
        self._given_up: dict[Handle, Callable[[Handle], object]] = {}
        """Contexts and processes, each with the call that tells whether it has died since."""
        self._bases: dict[Handle, Handle] = {}
        """The base of each extended context."""
        for name, call in self._calls.items():
            if name not in vars(NativeDriver):
                setattr(self, name, call)
        for name in ("doca_dpa_kernel_launch_update_add", "doca_dpa_kernel_launch_update_set"):
            setattr(self, name, functools.partial(self._launch, name))

    def constant(self, name: str) -> int:
        if name not in CONSTANTS or not hasattr(self._module.lib, name):
            raise self._lacks(name)
        value: int = getattr(self._module.lib, name)
        return value

    def doca_dpa_destroy(self, dpa: Handle) -> None:
        self._call("doca_dpa_destroy", dpa)
        self._given_up.pop(dpa, None)
        self._bases.pop(dpa, None)

    def doca_dpa_device_extend(self, dpa: Handle, other_dev: Handle) -> Handle:
        extension = self._call("doca_dpa_device_extend", dpa, other_dev)
        self._bases[extension] = dpa
        return extension

    def doca_dpa_rpc(self, dpa: Handle, func: Handle, *args: int | bytes) -> int:
        result, start = self._module.ffi.new("uint64_t *"), monotonic()
        try:
            self._run("doca_dpa_rpc", func, dpa, result, *args)
        except DocaError as error:
            raise self._rpc_failure(dpa, func, error, monotonic() - start) from None
        return int(result[0])

    def flexio_process_call(self, process: Handle, host_func: Handle, *args: int | bytes) -> int:
        result = self._module.ffi.new("uint64_t *")
        try:
            self._run("flexio_process_call", host_func, process, result, *args)
        except DocaError as error:
            if error.name == "FLEXIO_STATUS_TIMEOUT":
                self._given_up[process] = self.flexio_err_status_get
            raise
        return int(result[0])

    def flexio_process_create(
        self, ibv_ctx: Handle, app: Handle, process_attr: Attributes | None
    ) -> Handle:
        process = self._call("flexio_process_create", ibv_ctx, app, process_attr)
        self._given_up.pop(process, None)  # an earlier process may have had this address
        return process

    def flexio_memcpy(
        self, process: Handle, src: Attributes | None, dst: Attributes | None, buff_bsize: int
    ) -> None:
        sides = self._host_side(src, buff_bsize, False), self._host_side(dst, buff_bsize, True)
        self._call("flexio_memcpy", process, *sides, buff_bsize)

    def _launch(
        self,
        name: str,
        dpa: Handle,
        wait_event: Handle,
        wait_threshold: int,
        comp_event: Handle,
        comp_count: int,
        num_threads: int,
        func: Handle,
        *args: int | bytes,
    ) -> None:
        fixed = dpa, wait_event, wait_threshold, comp_event, comp_count, num_threads
        self._run(name, func, *fixed, *args)

    def _rpc_failure(self, dpa: Handle, kernel: Kernel, error: DocaError, seconds: float) -> Error:
        """DOCA's RPC is a FlexIO call, whose timeout it reports as any other DRIVER error."""
        base = self._bases.get(dpa, dpa)  # An extension's kernels may use all of its memory.
        if error.name != "DOCA_ERROR_DRIVER" or seconds < _SHORTEST_TIMEOUT or self._is_dead(base):
            return error
        self._given_up[base] = self._is_dead
        return WaitTimeout(
            f"DOCA gave up on the RPC {kernel.signature.name} after {seconds:.0f} s, and it may "
            f"still be running. Long work belongs in `ctx.launch`.\n{error}"
        )

    def _is_dead(self, dpa: Handle) -> bool:
        return bool(self._module.lib.doca_dpa_peek_at_last_error(dpa))

    def _may_still_run(self, target: Handle) -> bool:
        """Whether a call of this context or process was given up, which leaves it running."""
        base = self._bases.get(target, target)
        is_dead = self._given_up.get(base)
        return is_dead is not None and not is_dead(base)

    def _host_side(self, side: Attributes | None, size: int, writable: bool) -> Attributes | None:
        """A `flexio_mem` with the address of its host buffer in place of the buffer."""
        if not side or "haddr" not in side:
            return side
        ffi = self._module.ffi
        try:
            memory = host_memory(ffi, side["haddr"], size, writable=writable)
        except (TypeError, ValueError, BufferError) as error:
            raise bad_argument("flexio_memcpy", error) from None
        return {**side, "haddr": int(ffi.cast("uintptr_t", memory))}

    def _run(self, name: str, kernel: Handle, *args: Any) -> None:
        """Make a variadic call through the kernel's trampoline."""
        null = self._module.ffi.NULL
        try:
            status = kernel.callers[name](*[null if each is None else each for each in args])
        except _BAD_ARGUMENTS as error:
            if isinstance(kernel, Kernel):
                raise bad_argument(f"{name} of {kernel.signature}", error) from None
            message = f"{name} needs a kernel of a loaded program, not {kernel!r}"
            raise ArgumentTypeError(message) from None
        if status:
            raise self._failures.of_status(name, status)

    def _call(self, name: str, *args: Any) -> Any:
        if name not in self._calls:
            raise self._lacks(name)
        return self._calls[name](*args)

    def _lacks(self, name: str) -> BackendError:
        return BackendError(
            f"{name} is not available: the cffi module for DOCA {self._module.doca_version} and "
            f"FlexIO {self._module.flexio_version} was built without it. It needs a release that "
            "has it as doca_py declares it, and that library's development package"
        )
