"""A program running on the device: what a DOCA context and a FlexIO process have in common."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from doca_py._fake.abi.objects import HostObject, Part, Refusal
from doca_py._fake.cpu.memory.order import SyncPoint
from doca_py._fake.cpu.memory.space import AddressSpace
from doca_py._fake.cpu.processor import Processor
from doca_py._fake.cpu.translate.code import code_of
from doca_py._fake.hw.activation import Activation
from doca_py._fake.hw.app import App, Function
from doca_py._fake.hw.card import LOCK, Engine
from doca_py._fake.hw.describe import describe_process
from doca_py._fake.hw.heap import Heap, unused_heap_base
from doca_py._fake.hw.output import STANDARD_OUTPUT, Output
from doca_py._fake.report.reporter import Site
from doca_py._fake.report.rule import Fault
from doca_py._fake.sim.lock import atomically
from doca_py._finding import Finding

if TYPE_CHECKING:
    from doca_py._fake.doca.dpa.context import Context
    from doca_py._fake.runtime import FakeRuntime


class Process:
    """`owner` is the host object that stands for it."""

    def __init__(self, engine: Engine, app: App, owner: HostObject) -> None:
        self.engine = engine
        self.app = app
        self.image = app.image
        self.owner = owner
        self.context: Context | None = None
        """The base context, unless this is a FlexIO process."""
        self.output: Output = STANDARD_OUTPUT
        """Where the C library prints."""
        self.members: dict[Part, None] = {}
        self.activations: dict[Activation, None] = {}
        self.threads = 0
        self.dead = False
        self.failure: Finding | None = None
        self.on_death: list[Callable[[], None]] = []
        self.ended = SyncPoint()
        """Takes a release from each activation as it ends."""
        self.heap_base = unused_heap_base(engine)
        observers = [observer for hook in engine.hooks.observers for observer in hook(self)]
        self.space = AddressSpace(observers, self.heap_base)
        self.heap = Heap(self)
        self.cpu = Processor(
            code_of(self.image),
            self.space,
            stack_size=engine.profile.stack_size,
            fine=not engine.live,
            coverage=engine.coverage,
        )
        engine.processes.append(self)

    def export(self, target: HostObject) -> int:
        """The handle by which kernels know an object, until it is destroyed."""
        return self.engine.handles.export(target, self)

    def require_alive(self, status: str = "BAD_STATE") -> None:
        if self.dead:
            cause = f": {self.failure.message}" if self.failure else ""
            raise Refusal(status, f"{self.owner} is in the fatal state{cause}")

    def add_threads(self, count: int) -> None:
        """Count threads against the limit. A negative count gives them back."""
        limit = self.engine.profile.max_threads
        if self.threads + count > limit:
            raise Refusal("DRIVER", f"a process has {limit} threads at most (max_threads)")
        self.threads += count

    def rpc(
        self,
        runtime: FakeRuntime,
        function: Function,
        arguments: Sequence[int | bytes],
        fatal_status: str,
        patience: float = math.inf,
    ) -> int:
        """Run an RPC to its end. Call it without the lock.

        After `patience` seconds of device time the call fails, and the RPC runs on.
        """
        engine, point = self.engine, SyncPoint()
        call = Activation(self, "rpc", function, arguments, after=point)
        give_up = atomically(self._submit_rpc, call, point, fatal_status) + patience
        runtime.block(lambda: call.outcome is not None or engine.now > give_up, call)
        if call.outcome == "halted":
            self.require_alive(fatal_status)
            raise Refusal(fatal_status, f"{self.owner} was closed while {call} ran")
        if call.outcome is None or call.clock() > give_up:
            with LOCK:
                self.diagnose()
            raise Refusal("FLEXIO_STATUS_TIMEOUT", f"{call} has run for more than {patience:g} s")
        if engine.ordering.enabled:
            with LOCK:
                engine.ordering.host.acquire(point)
        runtime.elapse(engine.profile.rpc_latency)
        return call.result

    def _submit_rpc(self, call: Activation, point: SyncPoint, fatal_status: str) -> float:
        self.require_alive(fatal_status)
        if self.engine.ordering.enabled:
            self.engine.host_release(point)
            call.on_end = lambda call: call.release(point)
        call.submit()
        return self.engine.now

    def diagnose(self) -> None:
        """Have the checks say why a host wait may have ended in vain."""
        if self.dead:
            return
        for member in list(self.members):
            member.wait_failed()
        for activation in self.activations:
            if activation.window is not None:
                activation.window.wait_failed()
        for hook in self.engine.hooks.wait_failed:
            hook(self)

    def fail(self, fault: Fault | None, site: Site | None = None) -> None:
        """Enter the fatal state. With no fault, the program has ended of its own accord."""
        if self.dead:
            return
        if fault is not None:
            self.failure = self.engine.reporter.error(fault, site)
            state = describe_process(self) if self.members or len(self.activations) > 1 else []
            self.engine.deaths[self.owner] = self.failure, "\n".join(state)
        self.dead = True
        self.halt()
        for callback in self.on_death:
            callback()

    def halt(self) -> None:
        """Stop all device code and drop all pending work, with no finding."""
        for member in list(self.members):
            member.halt()
        # Those without a unit go first, or each would be handed one on its way out.
        for activation in sorted(self.activations, key=lambda a: a.unit is not None):
            activation.halt()
        self.engine.show()

    def close(self) -> None:
        self.halt()
        self.heap.close()
        self.members.clear()
        self.on_death.clear()
        self.engine.processes.remove(self)
