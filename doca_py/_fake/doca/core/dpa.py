"""The DPA context, which Core's objects refer to as well, and the objects that belong to one."""

from __future__ import annotations

from collections import deque
from typing import Any

from doca_py._driver.constants import CONSTANTS
from doca_py._driver.interface import Handle
from doca_py._fake.abi.app import App, kernel_of
from doca_py._fake.abi.functions import NetworkFunction
from doca_py._fake.abi.objects import HostObject, ObjectT
from doca_py._fake.abi.status import StatusError, require, require_alive
from doca_py._fake.checks.registry import enabled_checks
from doca_py._fake.doca.core.devices import Device
from doca_py._fake.hw.activation import Activation
from doca_py._fake.hw.function import Function
from doca_py._fake.hw.output import STANDARD_OUTPUT, Output
from doca_py._fake.hw.process import Process
from doca_py._fake.hw.resource import Part


class Context(HostObject):
    """A base context owns a Process from its start. Its extensions share that."""

    kind = "context"

    def __init__(self, device: Device, base: Context | None = None) -> None:
        super().__init__((base or device).card, device)
        self.device = device
        self.base = base or self
        self.extensions: list[Context] = []
        self.app: App | None = None
        self.log_level = CONSTANTS["DOCA_DPA_DEV_LOG_LEVEL_INFO"]
        self.paths = {"log": "", "trace": ""}
        self.outputs: dict[str, Output] = dict.fromkeys(self.paths, STANDARD_OUTPUT)
        self.traces: list[str] = []
        self.launches: deque[Any] = deque()
        """Its launches that have not been dispatched. The first is held by its wait event."""
        self._process: Process | None = None

    @property
    def process(self) -> Process:
        """Fails with BAD_STATE unless the context is started."""
        process = self.base._process
        if process is None or not self.started:
            raise StatusError("BAD_STATE", f"{self} is not started")
        return process

    def working(self) -> Process:
        """As `process`, and fails in the fatal state too."""
        return require_alive(self.process)

    def kernel(self, handle: Handle, kind: str, arguments: int) -> Function:
        """The function of an RPC or a launch, which the context must be fit to run."""
        function = kernel_of(self.working().image, handle, kind, arguments)
        release, limit = self.card.release, self.card.release.max_argument_bytes
        if limit is not None and function.packed_size > limit:
            size = f"the arguments of {function.name} take {function.packed_size} bytes"
            raise StatusError("INVALID_VALUE", f"{size}, and DOCA {release} takes {limit} at most")
        return function

    def read_heap(self, target: memoryview, address: int) -> None:
        """DOCA posts this copy behind the launches, and returns without waiting for it."""
        heap = self.working().heap
        if not self.launches:
            target[:] = heap.reading(address, len(target))
            return
        heap.locate(address, len(target))
        message = f"this read of {len(target)} bytes leaves its destination unfilled"
        details = [f"it is queued behind the {self.launches[0]}"]
        self.card.reporter.warn("read-behind-launch", message, None, details)

    def start(self) -> None:
        if self.base is self and self.app is not None:
            self._process = Process(self.card, self.app.image, self, enabled_checks(self.card))
            self._process.output = self.outputs["log"]
        self.started = True

    def stop(self) -> None:
        for user in self.dependents:
            if isinstance(user, (Member, Context)) or user.started:
                raise StatusError("IN_USE", f"{self} is still used by {user}, from {user.origin}")
        if self._process is not None:
            self._process.close()
        self._process = None
        self.started = False
        self.card.retire(self)

    def halt(self) -> None:
        if self._process is not None:
            self._process.halt()
        for user in list(self.dependents):
            user.halt()

    def require_related(self, other: Member, status: str = "INVALID_VALUE") -> None:
        if other.context.base is not self.base:
            raise StatusError(status, f"{other} is another context's")

    def require_on(self, function: NetworkFunction) -> None:
        problem = f"{self} is on another device: extend it to this one"
        require(self.device.info.function == function, "INVALID_VALUE", problem)

    def is_selected(self, caller: Activation) -> bool:
        """Whether a kernel may use this context's queues, as far as extensions go."""
        if caller.selected is not None:
            return caller.selected is self
        return not any(extension.dependents for extension in self.base.extensions)


class Member(HostObject):
    """A thread, queue or other object that is created on a context and started in it."""

    context: Context
    _parts: tuple[Part, ...] = ()

    def __init__(self, context: Context, *parents: HostObject) -> None:
        super().__init__(context.card, context, *parents)
        self.context = context

    def attach(self, parent: ObjectT, instead_of: HostObject | None) -> ObjectT:
        """Move its dependence to `parent`, and return that."""
        if instead_of is not None:
            self.stop_depending_on(instead_of)
        self.depend_on(parent)
        return parent

    def start(self, *parts: Part) -> None:
        """`parts` are what it has made on the card."""
        self.require_not_started()
        self.context.working().parts.update(dict.fromkeys((self, *parts)))
        self._parts, self.started = parts, True

    def halt(self) -> None:
        for part in self._parts:
            part.halt()

    def stop(self) -> None:
        self.require_started()
        self.halt()
        for part in (self, *self._parts):
            del self.context.process.parts[part]
        self._parts, self.started = (), False
        self.card.retire(self)

    def ensure_started(self) -> None:
        if not self.started:
            self.start()

    def ensure_stopped(self) -> None:
        if self.started:
            self.stop()

    def destroy(self, status: str = "BAD_STATE") -> None:
        self.require_unused(status)
        self.ensure_stopped()
        super().destroy(status)

    def handle(self) -> int:
        self.require_started()
        return self.context.process.export(self)

    def started_id(self) -> int:
        self.require_started()
        return self.number

    def check_use(self, caller: Activation) -> None:
        context = self.context
        if context.base.extensions and not context.is_selected(caller):
            role = "base" if context.base is context else "extended"
            chosen = caller.selected or "no context"
            message = f"{self} belongs to {role} {context}, and the kernel has selected {chosen}"
            caller.warn("device-not-set", message)
