"""FlexIO event handlers."""

from __future__ import annotations

from doca_py._driver.constants import CONSTANTS
from doca_py._driver.interface import Attributes, Handle
from doca_py._fake.abi.objects import HostCalls, HostObject, require, require_range
from doca_py._fake.cpu.memory.order import SyncPoint
from doca_py._fake.cpu.platform import FENCE_I, FENCE_O, Stop
from doca_py._fake.flexio.apps import given
from doca_py._fake.flexio.process import FlexioProcess
from doca_py._fake.hw.activation import Activation, Kind
from doca_py._fake.hw.app import Function
from doca_py._fake.hw.describe import doing
from doca_py._fake.report.reporter import Site

_STRICT = CONSTANTS["FLEXIO_AFFINITY_STRICT"]


def entry_point(owner: FlexioProcess, handle: Handle, kind: str = "") -> Function:
    """The kernel of a handler or a task, which is given one 64-bit argument."""
    function = owner.working().app.kernel(handle, kind)
    require(len(function.types) <= 1, "INVALID_VALUE", f"{function.signature} takes too much")
    return function


class FlexioThread(HostObject):
    """A handler or a queue's worker: it has one activation at a time."""

    name = ""
    local_storage = 0
    eu: int | None = None

    def __init__(self, owner: FlexioProcess) -> None:
        super().__init__(owner.engine, owner)
        self.owner = owner
        self.thread_id = next(owner.thread_ids)
        self.activation: Activation | None = None
        self.point = SyncPoint()
        """All that comes before its next activation."""

    def launch(self, kind: Kind, function: Function, argument: int) -> None:
        arguments = (argument,) if function.types else ()
        run = Activation(self.owner.process, kind, function, arguments, after=self.point, host=self)
        run.local_storage, run.affinity, run.on_end = self.local_storage, self.eu, self._on_end
        self.activation = run
        run.submit()

    def ended(self, activation: Activation) -> None:
        raise NotImplementedError

    def halt(self) -> None:
        if self.activation is not None:
            self.activation.halt()

    def _on_end(self, activation: Activation) -> None:
        self.activation = None
        activation.release(self.point)
        self.ended(activation)


class EventHandler(FlexioThread):
    kind = "event handler"
    handle_bits = 32

    def __init__(self, owner: FlexioProcess, function: Function, attributes: Attributes) -> None:
        affinity = attributes.get("affinity") or {}
        if affinity.get("type") == _STRICT:
            self.eu = affinity.get("id", 0)
            require_range("the EU", affinity.get("id", 0), 0, owner.engine.profile.eus - 1)
        owner.add_threads(1)
        super().__init__(owner)
        self.function = function
        self.name = attributes.get("name") or ""
        self.continuable = bool(attributes.get("continuable"))
        self.local_storage = attributes.get("thread_local_storage_daddr", 0)
        self._argument = 0
        self._activations = 0
        self._finished = self._halted = self._yielded = False
        self._woken = False
        """An event has come that it has not yet begun to serve. Several merge into one."""
        self._missed: Site | None = None
        owner.process.members[self] = None

    def run(self, argument: int) -> None:
        self.owner.working()
        require(not self.started, "BAD_STATE", f"{self} has already been run")
        self.started = True
        self._argument = argument

    def trigger(self, caller: Activation) -> None:
        if not self.started:
            message = f"{self._title()} is activated before flexio_event_handler_run, in vain"
            caller.warn("thread-not-run", message, hint="run the handler before activating it")
        elif self._finished:
            self._missed = caller.site()
        else:
            caller.release(self.point)
            self._woken = True
            self._serve()

    def pause(self, activation: Activation, *, retrigger: bool) -> Stop | None:
        """Yield until the next event, or only to others if that has already come."""
        self._activations += 1
        if retrigger or self._woken:
            self._resume(activation)
            return activation.give_way()
        self._yielded = True
        return activation.suspend("its next activation")

    def ended(self, activation: Activation) -> None:
        if activation.outcome == "halted":
            return
        self._activations += 1
        self._finished = activation.outcome in ("finish", "returned")
        self._woken |= activation.outcome == "retrigger"
        self._serve()

    def halt(self) -> None:
        self._halted = True
        super().halt()

    def describe(self) -> list[str]:
        if self._finished or self._halted:
            state = "finished" if self._finished else "stopped"
        elif self.activation is not None:
            state = doing(self.activation)
        else:
            state = "waiting to be activated" if self.started else "created, not yet run"
        count = f"{self._activations} activation{'' if self._activations == 1 else 's'}"
        return [f"{self._title()}: {state}; {count}"]

    def wait_failed(self) -> None:
        warn, details = self.engine.reporter.warn, [f"{self} was created at {self.origin}"]
        if self._missed is not None:
            message = f"{self._title()} had finished when it was activated"
            hint = "end with flexio_dev_thread_reschedule() while more events may come"
            warn("thread-finished", message, self._missed, details, hint)
        elif self._halted or self._activations or self.activation:
            return
        elif self.started:
            hint = "call handler.activate(), or flexio_dev_event_handler_activate in a kernel"
            message = f"{self._title()} has never been activated"
            warn("thread-never-woken", message, self.function.entry(), details, hint)
        else:
            hint = "call flexio_event_handler_run"
            warn(
                "thread-not-run",
                f"{self._title()} was never run",
                self.function.entry(),
                details,
                hint,
            )

    def destroy(self, status: str = "IN_USE") -> None:
        self.halt()
        super().destroy(status)
        self.owner.process.add_threads(-1)
        del self.owner.process.members[self]

    def _serve(self) -> None:
        if not self._woken or self._finished or self._halted:
            return
        if self.activation is None:
            self._woken = False
            self.engine.host_release(self.point)
            self.launch("handler", self.function, self._argument)
        elif self._yielded:
            self._resume(self.activation)
            self.activation.wake()

    def _resume(self, activation: Activation) -> None:
        self._woken = self._yielded = False
        self.engine.host_release(self.point)
        activation.actor.acquire(self.point)
        if activation.window is not None:
            # The library configures the window again, which fences.
            activation.window.fence(FENCE_I | FENCE_O, FENCE_I | FENCE_O)

    def _title(self) -> str:
        return f"{self} '{self.function.name}'"


class HandlerCalls(HostCalls):
    def flexio_event_handler_create(self, process: Handle, fattr: Attributes | None) -> Handle:
        owner, attributes = FlexioProcess.of(process), given(fattr)
        function = entry_point(owner, attributes.get("host_stub_func"), "global")
        return EventHandler(owner, function, attributes)

    def flexio_event_handler_destroy(self, event_handler: Handle) -> None:
        EventHandler.of(event_handler).destroy()

    def flexio_event_handler_run(self, event_handler: Handle, user_arg: int) -> None:
        EventHandler.of(event_handler).run(user_arg)

    def flexio_event_handler_get_activation_id(self, event_handler: Handle) -> int:
        handler = EventHandler.of(event_handler)
        return handler.owner.process.export(handler)

    def flexio_event_handler_get_thread(self, event_handler: Handle) -> Handle:
        """Only packet queues take a thread, so the handler can stand for its own."""
        return EventHandler.of(event_handler)

    def flexio_event_handler_get_id(self, event_handler: Handle) -> int:
        return EventHandler.of(event_handler).thread_id
