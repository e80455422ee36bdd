"""One simulated card: what all of its processes share."""

from __future__ import annotations

from collections.abc import Callable
from random import Random
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol
from weakref import WeakKeyDictionary

from doca_py._fake.cpu.memory.order import Ordering
from doca_py._fake.cpu.memory.space import AddressSpace
from doca_py._fake.cpu.platform import Stop
from doca_py._fake.cpu.processor import Processor
from doca_py._fake.hw.eu import ExecutionUnits
from doca_py._fake.hw.handles import Handles
from doca_py._fake.hw.host import Host
from doca_py._fake.hw.mkey import MemoryKey
from doca_py._fake.hw.resource import Part, Resource
from doca_py._fake.hw.watchdog import Watchdog
from doca_py._fake.options import Options
from doca_py._fake.report.location import SourceLocation
from doca_py._fake.report.reporter import Reporter
from doca_py._fake.report.rule import Fault
from doca_py._fake.sim.pending_output import PendingOutput
from doca_py._fake.sim.policy import FixedSchedule, RandomSchedule
from doca_py._fake.sim.scheduler import Scheduler
from doca_py._fake.sim.waitable import Waitable
from doca_py._finding import Finding
from doca_py._program.rv64.image import Image
from doca_py._runtime.interface import Tracer

if TYPE_CHECKING:
    from doca_py._fake.cpu.coverage import Coverage


class Resident(Protocol):
    """A process, as the card and the layers below `Process` see it."""

    card: Card
    owner: Resource
    image: Image
    space: AddressSpace
    heap_base: int
    parts: dict[Part, None]

    def describe(self) -> list[str]: ...

    def diagnose(self) -> None: ...

    def fail(self, fault: Fault | None, site: SourceLocation | None = None) -> None: ...


class Debugger(Protocol):
    def processor_type(self, process: Resident) -> Callable[..., Processor]:
        """Makes the processor of a new process, from `Processor`'s own arguments."""


class TransferFault(NamedTuple):
    """What `device.faults` does to one transfer."""

    delay: float = 0.0
    dropped: bool = False
    reported: bool = True


class FrameFault(NamedTuple):
    """What `device.faults` does to one frame. `flips` are an offset and the bits to invert."""

    delay: float = 0.0
    dropped: bool = False
    flips: tuple[tuple[int, int], ...] = ()


class InjectedFaults:
    heap_exhausted: bool = False
    next_transfer: Callable[[], TransferFault] | None = None
    next_frame: Callable[[str], FrameFault] | None = None
    """Given the direction, "in" or "out"."""


class Card:
    library: Callable[[str], Callable[[Any], int | Stop | None]]
    """Gives the function that device code calls by this C name. The driver supplies it."""

    def __init__(self, options: Options) -> None:
        self.options = options
        self.profile = profile = options.profile
        self.release = options.release
        self.instruction_time = profile.cycles_per_instruction / profile.clock_hz
        self.reporter = reporter = Reporter(options.checks, options.silence, options.only_logged)
        self.scheduler = scheduler = Scheduler(live=options.seed is None)
        self.random = Random(options.seed or 0)
        self.policy = FixedSchedule() if scheduler.live else RandomSchedule(self.random)
        self.ordering = Ordering(any(map(reporter.enabled, ("data-race", "heap-no-writeback"))))
        self.host = Host(self.ordering)
        self.memory = Waitable(scheduler, None)
        """Wakes the kernels that poll memory, whenever anyone may have written to it."""
        self.handles = Handles(scheduler)
        self.keys: dict[Resource, MemoryKey] = {}
        self.units = ExecutionUnits(scheduler, profile.eus)
        self.watchdog = Watchdog(profile.max_run_time, options.kill_time)
        self.output = PendingOutput()
        self.injected = InjectedFaults()
        self.processes: list[Resident] = []
        self.ports: dict[str, Part] = {}
        """The Ethernet ports that are in use, by PCI address."""
        self.failures: WeakKeyDictionary[Resource, tuple[Finding, str]] = WeakKeyDictionary()
        """For the owner of each dead process, the cause and the state in which it died."""
        self.tracer: Tracer | None = None
        self.debugger: Debugger | None = None
        self.coverage: Coverage | None = None
        if options.coverage:
            from doca_py._fake.cpu import coverage

            self.coverage = coverage.Coverage()
        self.linked = [self]
        """The cards that the network joins to this one, itself included."""
        self.epoch = 0.0
        """Where its clock stood when the linked cards last agreed on the time."""

    def register(self, key: MemoryKey) -> MemoryKey:
        self.keys[key.owner] = key
        return key

    def retire(self, resource: Resource) -> None:
        """Withdraw the device handles and the memory key of a resource."""
        if key := self.keys.pop(resource, None):
            key.revoke()
        if key or resource.device_handles:
            self.handles.retire(resource)

    def transfer_time(self, size: int) -> float:
        profile = self.profile
        return self.policy.transfer_latency(profile.copy_latency) + size / profile.copy_bandwidth

    def wrote_for_host(self) -> None:
        """Memory has changed in a way that the host, too, may be waiting for."""
        self.memory.notify()
        self.scheduler.note_change(host_can_see=True)

    def describe(self) -> str:
        mode = "live" if self.scheduler.live else f"seed {self.options.seed}"
        busy = f"{len(self.units.holders)} of {self.units.count} EUs busy"
        head = f"Fake device ({mode}) at {self.scheduler.clock():.6f} s of modelled time, {busy}"
        lines = [line for each in self.processes for line in each.describe()]
        lines += [line for port in self.ports.values() for line in port.describe()]
        return "\n".join([head, *lines])

    def close(self) -> None:
        self.scheduler.clear()
        self.ports.clear()
        others = [card for card in self.linked if card is not self]
        for card in others:
            card.linked = others
        self.linked = [self]
