"""The services of a backend that C has no call for."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, Protocol, TypeVar

from doca_py._driver.interface import Driver, Handle
from doca_py._errors import BackendError, KernelFault
from doca_py._finding import Finding
from doca_py._program.program import Program
from doca_py._program.types.interface import ProgramInterface
from doca_py._runtime.link import Link

T = TypeVar("T")

DEVICE_LOGGER = "doca_py.device"

Poller = Callable[[], bool]
"""Host work that follows the device. It never blocks or raises, and returns False when done."""


class LoadedProgram(Protocol):
    """A program, built for one backend and ready for a context or a process."""

    @property
    def app(self) -> Handle:
        """The argument of `doca_dpa_set_app`."""

    @property
    def app_name(self) -> str:
        """The name by which `flexio_app_get` finds it."""

    @property
    def interface(self) -> ProgramInterface:
        """Its kernels, structs and constants."""

    def function(self, name: str) -> Handle:
        """A kernel, as the driver takes it for a `doca_dpa_func_t *` or a `flexio_func_t *`."""


class CopySide(Protocol):
    """The source or the destination of a stream's copy. Host memory is a `memoryview`."""

    @property
    def memory(self) -> object: ...

    @property
    def address(self) -> int: ...

    @property
    def nbytes(self) -> int: ...


class CopyWatch(Protocol):
    """What a backend with checks is told about one copy in a stream."""

    def start(self) -> None:
        """Only other copies are ahead of it, so it may touch its memory at any time."""

    def end(self) -> None:
        """It has left its queue, whether or not it started."""


class LogSink(Protocol):
    """Where a context or a message stream prints. Lines go on to the device logger."""

    @property
    def path(self) -> str:
        """The argument of `doca_dpa_log_file_set_path` or `doca_dpa_trace_file_set_path`."""

    @property
    def file(self) -> Handle:
        """The `FILE *` argument of `flexio_msg_stream_create`."""

    def close(self) -> None:
        """Forward what is left, and release the sink."""


class Tracer(Protocol):
    """Collects a trace. Times are seconds on `Runtime.clock`."""

    def span(
        self, group: str, track: str, name: str, start: float, end: float, /, **details: object
    ) -> None:
        """Record one interval. `group` is "host", "streams" or "device"."""


class Runtime(ABC):
    """One open backend. Each Device has its own, and every method is safe on any thread."""

    name: str
    driver: Driver
    tracer: Tracer | None = None
    modelled_time = False
    """Whether `clock` is a model's time and not the wall's."""
    exit_deadline = math.inf
    """On `wall_clock`, when closing stops waiting for queued work because the script has failed."""

    def __init__(self, timeout: float) -> None:
        self.timeout = timeout

    @abstractmethod
    def load(self, program: Program) -> LoadedProgram:
        """Build a program for this backend, or take it from the cache."""

    @abstractmethod
    def identify(self, ibdev_name: str) -> Mapping[str, str | None]:
        """A device's `model` and `firmware`, and the `doca`, `flexio` and `dpacc` versions."""

    @abstractmethod
    def open_log(self, source: str) -> LogSink:
        """A sink for device output. `source` is "log", "trace" or "flexio"."""

    @abstractmethod
    def clock(self) -> float:
        """Seconds since some fixed point."""

    @abstractmethod
    def wait(self, done: Callable[[], object], what: str, timeout: float) -> None:
        """Return once `done()` is true, running the pollers meanwhile.

        What `done` raises passes through. `what` completes "timed out waiting for ..." in the
        WaitTimeout. `timeout` may be infinite.
        """

    @abstractmethod
    def poll(self) -> bool:
        """Let things advance a little without blocking, for a caller that polls by itself.

        Returns True if more can happen only through another poll, so that sleeping is no use.
        """

    def catch_up(self) -> None:
        """The caller is queueing work faster than the background thread sees it end."""
        self.poll()

    @abstractmethod
    def call(self, function: Callable[[], T], what: str, timeout: float) -> T:
        """Run a blocking driver call under a time limit. After a WaitTimeout it may still run."""

    @abstractmethod
    def watch(self, poller: Poller) -> None:
        """Run `poller` again and again, never twice at once, until it returns False.

        Watching it again while it is watched keeps it for at least one more run.
        """

    @abstractmethod
    def spawn(self, function: Callable[[], None]) -> None:
        """Run host work that may block, such as a user's callback, beside the caller."""

    @abstractmethod
    def halt(self, target: Handle, idle: Callable[[], bool]) -> bool:
        """Quiesce a context, process, thread, handler or command queue before teardown.

        `idle` tells whether the work that the host knows of has ended. Returns False if device
        code or a blocked call may still be using the target, whose memory must then be kept.
        """

    @abstractmethod
    def close(self) -> None:
        """Stop all background work."""

    def open_link(self, ibdev_name: str, interface: str | None) -> Link:
        """The far end of the cable on a device's port. `interface` is the user's name for it."""
        raise BackendError(f"the {self.name} backend has no wire")

    def has_unfinished_call(self, target: Handle) -> bool:
        """Whether an RPC runs on although its driver call has ended. Ctrl-C cannot do that to C."""
        return False

    def fault(self, target: Handle, summary: str) -> KernelFault:
        """The error for a context or process that the driver reports as dead."""
        return KernelFault(summary)

    def findings(self) -> list[Finding]:
        """What the checks have found so far."""
        return []

    def describe(self) -> str:
        """The state of the device's threads and queues, where the backend can see it."""
        return ""

    def silence(self, code: str, *, file: str | None = None, line: int | None = None) -> None:
        """Stop reporting a finding. A backend without checks has nothing to silence."""
        return

    def warn(self, code: str, message: str) -> None:
        """Report a finding at the present line of the script, if the backend has checks."""
        return

    def check_written(self, address: int, nbytes: int, item_size: int) -> None:
        """The host has read items from the heap. A backend with checks reports unwritten ones."""
        return

    def watch_copy(
        self, stream: tuple[int, str], destination: CopySide, source: CopySide
    ) -> CopyWatch | None:
        """The script queues a copy in the stream of that id and name. None if nothing checks it."""
        return None

    def control(self, name: str) -> Any:
        """One of the fake's own controls: "faults", "debug" or "coverage"."""
        raise BackendError(f"device.{name} needs the fake backend, and this one is {self.name}")
