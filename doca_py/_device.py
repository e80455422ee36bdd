"""An open device, on either backend."""

from __future__ import annotations

import atexit
import os
import sys
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, suppress
from typing import TYPE_CHECKING, Any, TypeVar, cast

import doca_py as dp
from doca_py._choice import Backend
from doca_py._core import discovery
from doca_py._core.loaded import LoadedProgram
from doca_py._core.owner import Owner
from doca_py._core.resource import Resource
from doca_py._dpa.context import Context
from doca_py._driver.devices import listing
from doca_py._driver.interface import Driver
from doca_py._driver.interrupts import InterruptsHeld
from doca_py._errors import ArgumentTypeError, BackendError, DocaError
from doca_py._program.program import Program
from doca_py._public import HintsFrom
from doca_py._runtime import interface, wall_clock
from doca_py._runtime.interface import Runtime

if TYPE_CHECKING:
    import subprocess
else:
    subprocess = HintsFrom("subprocess")

T = TypeVar("T")

_EXIT_TIMEOUT = 1.0

_open_devices: dict[Device, None] = {}
"""Keeps devices from being collected, since the card may hold the address of what they own."""


class Device(Resource):
    """A card or a fake. `dp.open()` makes one."""

    def __init__(self, runtime: Runtime, wanted: str | None) -> None:
        super().__init__(runtime)
        self._info: dp.DeviceInfo | None = None
        self._flexio_version_is_set = False
        self._transmit_matches: set[tuple[int, int]] = set()
        """The mask and value of every transmit rule so far. A wire picks out our frames by them."""
        driver = self._driver
        _open_devices[self] = None
        try:
            with InterruptsHeld(), listing(driver) as devinfos:
                devinfo = discovery.choose(driver, devinfos, wanted)
                self._name = discovery.names(driver, devinfo)[0]
                self._raw = self._own(driver.doca_dev_open(devinfo), "doca_dev_close")
        except BaseException:
            self._close([])
            raise

    @property
    def backend(self) -> Backend:
        """Either "native" or "fake"."""
        return cast(Backend, self._runtime.name)

    @property
    def driver(self) -> Driver:
        """The C-level calls, one method for each. They take no locks and track no lifetimes."""
        self._check_open()
        return self._driver

    @property
    def info(self) -> dp.DeviceInfo:
        """What the device is: its names, capabilities, limits and versions."""
        if self._info is None:
            with self._calling():
                devinfo = self._driver.doca_dev_as_devinfo(self._raw)
                self._info = discovery.describe(self._runtime, devinfo)
        return self._info

    @property
    def findings(self) -> list[dp.Finding]:
        """What the fake's checks have found. Empty on a card, and still there after closing."""
        return self._runtime.findings()

    @property
    def faults(self) -> dp.Faults:
        """Makes the fake fail on demand, to test a program's error paths."""
        self._check_open()
        faults: dp.Faults = self._runtime.control("faults")
        return faults

    @property
    def debug(self) -> dp.Debug:
        """Reads the fake's memory, also after a fault, and counts stack use and instructions."""
        from doca_py._core.debug import Debug

        return Debug(self._runtime.control("debug"))

    def context(self, program: Program | None = None, *, log_level: int | None = None) -> Context:
        """Start a DOCA DPA context. With no program it can still allocate and copy.

        `log_level` is the lowest `logging` level that device code sends to the host. By default
        that is INFO, or DEBUG if the logger "doca_py.device" wants it.
        """
        context = Context._start(self, self._load(program), log_level)
        self._flexio_version_is_set = True
        return context

    def flexio(self, program: Program | None = None) -> dp.Process:
        """Start a FlexIO process."""
        from doca_py._flexio.process import Process

        loaded = self._load(program)
        if not self._flexio_version_is_set:
            self._set_flexio_version(loaded)
        return Process(self, loaded)

    def export_pci(self, buffer: Any, *, access: dp.Access | None = None) -> dp.PciExport:
        """Offer a host buffer to a context on the Arm cores. This side needs no DPA.

        By default the importer may read and write it, or only read a read-only one.
        """
        return dp.PciExport(self, buffer, access)

    def wire(self, interface: str | None = None) -> dp.Wire:
        """Open the far end of the cable on this device's port.

        On a card, `interface` must name the network interface that is cabled to that port.
        """
        from doca_py._packets.wire import Wire

        self._check_open()
        return Wire(self, interface)

    def load(self, program: Program) -> LoadedProgram:
        """Build a program, for a script that makes the C calls itself through `driver`."""
        return LoadedProgram(self._load(program))

    def run(
        self,
        command: str | os.PathLike[str] | Sequence[str | os.PathLike[str]],
        *,
        timeout: float | None = None,
        **options: Any,
    ) -> subprocess.CompletedProcess[str]:
        """Run a C host, or its build, on this fake, and capture its output as text.

        The options are `input` and those of `subprocess.Popen`. A wait that cannot end, or the
        timeout, stops the command and raises WaitTimeout.
        """
        from doca_py._fake.capi.running import run

        return run(self._runtime, command, self._limit(timeout), options)

    def spawn(
        self, command: str | os.PathLike[str] | Sequence[str | os.PathLike[str]], **options: Any
    ) -> subprocess.Popen[Any]:
        """Start a C host on this fake, as `subprocess.Popen` would. Closing the device kills it."""
        from doca_py._fake.capi.running import spawn

        self._check_open()
        return spawn(self._runtime, command, options)

    def wait_until(self, predicate: Callable[[], T], *, timeout: float | None = None) -> T:
        """Poll until `predicate()` is true, and return its result. Use it to watch host memory."""
        if not callable(predicate):
            raise ArgumentTypeError("wait_until takes a function, as in lambda: flag[0] == 1")
        outcomes: list[T] = []

        def done() -> bool:
            outcomes[:] = [predicate()]
            self._check_owners()
            return bool(outcomes[0])

        self._runtime.wait(done, "the condition given to wait_until", self._limit(timeout))
        return outcomes[0]

    def clock(self) -> float:
        """Seconds since some fixed point: real time on a card, and modelled time on the fake."""
        self._check_open()
        return self._runtime.clock()

    def coverage(self) -> dict[str, dict[int, int]]:
        """Hits for each line of each C file, on a fake that was opened with `coverage=True`."""
        hits: dict[str, dict[int, int]] = self._runtime.control("coverage")
        return hits

    def describe(self) -> str:
        """The state of each device thread and queue on the fake. A card shows only its errors."""
        self._check_open()
        health = [
            f"{type(owner).__name__}: "
            f"{owner._fatal_error if owner._is_dead() else 'no error reported'}"
            for owner in self._owners()
        ]
        held = [line for owner in self._owners() for line in owner._describe()]
        return "\n".join([self._runtime.describe() or "\n".join([repr(self), *health]), *held])

    def silence(self, code: str, *, file: str | None = None, line: int | None = None) -> None:
        """Stop the fake reporting a warning, everywhere or at one place. A card reports none."""
        self._check_open()
        self._runtime.silence(code, file=file, line=line)

    def trace(self, path: str | os.PathLike[str]) -> AbstractContextManager[None]:
        """Write a Chrome/Perfetto trace of what happens inside the `with` block."""
        from doca_py._trace.recorder import recording

        self._check_open()
        return recording(self._runtime, path)

    def _summary(self) -> str:
        return f"{getattr(self, '_name', '?')}, {self.backend}"

    def _load(self, program: Program | None) -> interface.LoadedProgram:
        self._check_open()
        if program is not None and not isinstance(program, Program):
            raise ArgumentTypeError(
                f'program must be a Program, as in dp.Program("kernels.c"), not {program!r:.60}'
            )
        return self._runtime.load(Program() if program is None else program)

    def _set_flexio_version(self, loaded: interface.LoadedProgram) -> None:
        """Let DOCA choose FlexIO's version, by starting a context.

        FlexIO takes one version for the whole host process. A context cannot start unless that is
        DOCA's choice, which is not published and may be older than the library.
        """
        # An archive may be built for FlexIO alone.
        with suppress(DocaError):
            Context._start(self, loaded, None).close()
        with suppress(BackendError, DocaError):
            self._driver.flexio_version_set(self._driver.constant("FLEXIO_CURRENT_VERSION"))
        self._flexio_version_is_set = True

    def _owners(self) -> list[Owner]:
        dependents = list(self._dependents)
        return [owner for owner in dependents if isinstance(owner, Owner) and not owner.closed]

    def _check_owners(self) -> None:
        self._check_open()
        owners = self._owners()
        dead = [owner for owner in owners if owner._is_dead()]
        for owner in dead:
            # A fault that was already raised ends the wait only if no context is left alive.
            if len(dead) == len(owners) or not owner._base._fault_reported:
                raise owner._report_fault()

    def _close_each(self, dependents: list[Resource], problems: list[str]) -> bool:
        # Close them all, even if one cannot be released.
        released = [dependent._close(problems) for dependent in dependents]
        return all(released)

    def _close(self, problems: list[str]) -> bool:
        released = super()._close(problems)
        if _open_devices.pop(self, False) is None:
            self._runtime.close()
        return released


@atexit.register
def _close_open_devices() -> None:
    # Python sets `last_value` when an exception ends the script, as Ctrl-C does. `sys.exit` leaves
    # no sign of its status, and `sys.exit(0)` must not lose queued work.
    if hasattr(sys, "last_value"):
        for device in _open_devices:
            device._runtime.exit_deadline = wall_clock.now() + _EXIT_TIMEOUT
    for device in list(_open_devices)[::-1]:
        device.close()


def _disown_open_devices() -> None:
    while _open_devices:
        _open_devices.popitem()[0]._disown_after_fork()


os.register_at_fork(after_in_child=_disown_open_devices)
