"""What a DOCA context and a FlexIO process share: a program, a heap, a lock and a fatal error."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import Any, TypeVar

import doca_py as dp
from doca_py import _arguments as arguments
from doca_py._core.fair_lock import FairLock
from doca_py._core.resource import Resource, Stage
from doca_py._driver.interface import Handle
from doca_py._errors import (
    ArgumentTypeError,
    ArgumentValueError,
    BackendError,
    DocaError,
    Error,
    KernelFault,
    StateError,
    WaitTimeout,
)
from doca_py._program.types.signature import Signature
from doca_py._program.types.structs import Struct
from doca_py._runtime.interface import LoadedProgram
from doca_py._values import DeviceValue

T = TypeVar("T")
C = TypeVar("C", bound="Child")


class Owner(Resource):
    """Runs one program, and owns the objects made for it. One lock guards them all."""

    _stage = Stage.CONTEXT

    def __init__(self, device: dp.Device, loaded: LoadedProgram, base: Owner | None = None) -> None:
        super().__init__(device._runtime, base._lock if base else None)
        self._device = device
        self._loaded = loaded
        self._base: Owner = base or self
        self._kernels: dict[str, tuple[Signature, Handle]] = {}
        self._fatal_error: str | None = None
        self._fault_reported = False
        self._timed_out = False
        self._interrupted = False
        self._in_rpc = False
        busy = f"the {type(self).__name__}, which is in a blocking call on another thread"
        self._fair_lock: FairLock = (
            base._fair_lock if base else FairLock(self._lock, self._runtime, busy)
        )

    @property
    def device(self) -> dp.Device:
        """The device that this runs on."""
        return self._device

    def alloc(self, nbytes: int) -> dp.DeviceBuffer:
        """Allocate DPA heap memory. It is not zeroed."""
        return dp.DeviceBuffer._allocate(self, nbytes)

    def to_device(self, data: Any, *, timeout: float | None = None) -> dp.DeviceBuffer:
        """Copy data into a new heap buffer.

        `data` is an array, bytes, a struct, a list of structs, or a list of objects, which
        becomes a table of their handles at their C width.
        """
        from doca_py._core.buffer import source_bytes

        source = source_bytes(data)
        if not source.nbytes:
            raise ArgumentValueError("data is empty, and a heap buffer needs at least one byte")
        buffer = self.alloc(source.nbytes)
        try:
            buffer.write(data, timeout=timeout)
        except BaseException:
            buffer.close()
            raise
        return buffer

    def struct(self, name: str) -> type[Struct]:
        """A struct or union of the C source as a class, by its tag or typedef."""
        self._check_open()
        return self._loaded.interface.struct(arguments.instance(name, str, "the struct's name"))

    def constant(self, name: str) -> int:
        """The value of an enum member or an integer `#define` of the C source."""
        self._check_open()
        return self._loaded.interface.constant(arguments.instance(name, str, "the constant's name"))

    def _summary(self) -> str:
        return f"on {self._device._summary()}"

    # What each kind of owner supplies.

    def _heap_alloc(self, nbytes: int) -> int:
        raise NotImplementedError

    def _heap_free(self, address: int) -> None:
        raise NotImplementedError

    def _heap_write(self, address: int, source: memoryview) -> None:
        raise NotImplementedError

    def _heap_read(self, address: int, destination: memoryview) -> None:
        raise NotImplementedError

    def _heap_fill(self, address: int, byte: int, nbytes: int) -> None:
        raise NotImplementedError

    def _query_fatal_error(self) -> str | None:
        """Ask the driver whether device code has failed. Called with the lock held."""
        raise NotImplementedError

    def _work_has_ended(self) -> bool:
        """Whether all the asynchronous work that the host started has ended."""
        raise NotImplementedError

    def _abandon_work(self) -> None:
        """Fail the futures of work that closing has cut short."""
        raise NotImplementedError

    def _describe(self) -> list[str]:
        """The work that is held on the host, for `Device.describe`."""
        return []

    # Kernels.

    def _kernel(self, name: str, kind: str | None, use: str) -> tuple[Signature, Handle]:
        """A kernel of that kind, or of either. `use` names the caller in errors, as "rpc()"."""
        self._check_usable()
        if type(name) is not str or name not in self._kernels:
            arguments.instance(name, str, "the kernel's name")
            self._kernels[name] = self._loaded.interface.kernel(name), self._loaded.function(name)
        signature, function = self._kernels[name]
        if kind and signature.kind != kind:
            raise ArgumentTypeError(
                f"{use} needs a kernel marked __dpa_{kind}__, "
                f"and {name} is marked __dpa_{signature.kind}__"
            )
        return signature, function

    def _entry_point(
        self, name: str, arg: Any, use: str, kind: str | None = "global"
    ) -> tuple[Handle, int]:
        """The function and the one 64-bit argument of a thread, a handler or a task."""
        signature, function = self._kernel(name, kind, use)
        parameters = signature.parameters
        if len(parameters) > 1 or any(parameter.type.is_aggregate for parameter in parameters):
            marker = "__dpa_global__" if kind else "__dpa_global__ or __dpa_rpc__"
            raise ArgumentTypeError(
                f"{use} passes one 64-bit argument to a kernel marked {marker}, "
                f"and this one is declared as {signature}"
            )
        if not parameters:
            return function, device_integer(arg, "arg")
        (value,) = signature.check((arg,))
        return function, int(value) & arguments.UINT64_MAX

    def _require_bundled_kernels(self, feature: str) -> None:
        if "doca_py_notify" not in self._loaded.interface.kernels:
            raise BackendError(
                f"{feature} needs doca_py's bundled kernels, which this archive was built without; "
                "build the program from its sources with dp.Program(...)"
            )

    # Fatal errors.

    def _is_dead(self) -> bool:
        """Whether device code has failed. It never blocks: a busy owner is asked next time."""
        base = self._base
        if base._fatal_error is None and not base._timed_out:
            self._fair_lock.if_free(base._poll_fatal_error)
        return base._fatal_error is not None

    def _poll_fatal_error(self) -> None:
        if self._undo and not self._forked:
            self._fatal_error = self._query_fatal_error()

    def _fault(self) -> KernelFault:
        return self._runtime.fault(self._base._raw, self._base._fatal_error or "")

    def _report_fault(self) -> KernelFault:
        """The fault to raise. It counts as reported, so closing does not warn of it."""
        self._base._fault_reported = True
        return self._fault()

    def _check_alive(self) -> None:
        self._check_usable()
        if self._is_dead():
            raise self._report_fault()

    def _explain(self, error: DocaError) -> Error:
        if self._closed:
            return self._closed_error()
        return self._report_fault() if self._is_dead() else error

    # Blocking and waiting.

    def _ready_lock(self) -> threading.RLock:
        self._fair_lock.wait(self._runtime.timeout)
        return self._lock

    def _wait(self, done: Callable[[], object], what: str, timeout: float | None) -> None:
        """Wait until `done()`, or until the device dies or this is closed."""

        def over() -> object:
            outcome = done()
            self._check_alive()
            return outcome

        self._runtime.wait(over, what, self._limit(timeout))

    def _blocking(self, call: Callable[[], T], what: str, timeout: float | None) -> T:
        """Make driver calls that block inside C. With a `timeout` they run on a worker thread."""

        def guarded() -> T:
            with self._lock:
                self._check_usable()
                if self._base._fatal_error is not None:
                    raise self._report_fault()
                try:
                    return call()
                except DocaError as error:
                    self._raise_explained(error)

        self._fair_lock.wait(limit := self._limit(timeout))
        try:
            return guarded() if timeout is None else self._runtime.call(guarded, what, limit)
        except BaseException as error:
            # After a timeout or Ctrl-C, the call may still be running.
            if isinstance(error, WaitTimeout):
                self._mark_unusable(what)
            elif not isinstance(error, Error):
                self._base._interrupted = True
            raise

    def _is_left_running(self) -> bool:
        """Whether a call that timed out or was interrupted may still be using its memory."""
        base = self._base
        if base._interrupted and self._fair_lock.is_free():
            base._interrupted = self._runtime.has_unfinished_call(base._raw)
        return base._timed_out or base._interrupted

    def _mark_unusable(self, what: str) -> None:
        """Refuse further use, because a call that timed out may still be running."""
        message = (
            f"this {type(self).__name__} cannot be used any more: the wait for {what} timed out, "
            "and it may still be running. Close it and make a new one"
        )
        self._base._timed_out = True
        for member in self._base._family():
            if not member._closed:
                member._use_error = lambda: StateError(message)

    # Closing.

    def _drain(self, problems: list[str]) -> None:
        for dependent in list(self._dependents)[::-1]:
            if dependent._stage == Stage.STREAM:
                dependent._close(problems)
            elif isinstance(dependent, Owner):
                dependent._drain(problems)

    def _quiesce(self, problems: list[str]) -> bool:
        if not self._undo:
            return True
        quiet = self._runtime.halt(self._raw, self._is_idle)
        if self._base is self and quiet:
            self._timed_out = self._interrupted = False
        if self._is_dead() and not self._base._fault_reported:
            fault = self._report_fault()
            problems.append(f"device code failed, and no wait or call saw it: {fault}")
        self._abandon_work()
        if not quiet:
            problems.append(
                f"device code may still be running in this {type(self).__name__}, "
                "so it and its memory are kept"
            )
        return quiet and not self._is_left_running()

    def _may_retry(self) -> bool:
        # Teardown is reported to fail after a fatal error, and what it leaves behind is unknown.
        return self._base._fatal_error is None

    def _is_idle(self) -> bool:
        return self._fair_lock.is_free() and (self._is_dead() or self._work_has_ended())


class Child(Resource):
    """An object that belongs to a context or a process, and shares its lock."""

    def __init__(self, owner: Owner) -> None:
        super().__init__(owner._runtime, owner._lock)
        self._owner = owner

    @classmethod
    def _shared_by(cls: type[C], owner: Owner) -> C:
        """The owner's one object of this class, made on first use."""
        with owner._calling():
            found = (each for each in list(owner._dependents) if isinstance(each, cls))
            return next(found, None) or cls(owner)

    def _check_alive(self) -> None:
        self._check_usable()
        self._owner._check_alive()

    def _ready_lock(self) -> threading.RLock:
        self._owner._fair_lock.wait(self._runtime.timeout)
        return self._lock

    def _explain(self, error: DocaError) -> Error:
        return self._owner._explain(error)

    def _quiesce(self, problems: list[str]) -> bool:
        return not self._owner._is_left_running()

    def _may_retry(self) -> bool:
        return self._owner._may_retry()

    def _sibling(self, value: object, kind: type[C], what: str) -> C:
        """Check that an argument is an open object of the same owner, or of an extension."""
        sibling = arguments.instance(value, kind, what)
        sibling._check_open()
        if sibling._owner._base is not self._owner._base:
            raise ArgumentValueError(f"{what} belongs to another {type(self._owner).__name__}")
        return sibling


class HasHandle(Resource, DeviceValue):
    """An object that device code knows by a handle, for which it stands as an argument or field."""

    _handle = 0

    @property
    def handle(self) -> int:
        """The integer by which device code knows this object."""
        self._check_open()
        return self._handle

    def _device_value(self) -> int:
        return self.handle


class Handled(Child, HasHandle):
    def _summary(self) -> str:
        return f"with handle {self._handle:#x}"


class Identified(Handled):
    """A FlexIO object, whose handle is a plain 32-bit id."""

    _c_type = "uint32_t"
    _c_size = 4


def device_integer(value: Any, what: str) -> int:
    """An integer, or the one that an object stands for, as a `uint64_t`."""
    if isinstance(value, DeviceValue):
        return value._device_value()
    return arguments.integer(value, what, 0, arguments.UINT64_MAX)
