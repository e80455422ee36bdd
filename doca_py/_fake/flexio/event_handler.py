"""FlexIO event handlers, and the calls by which a thread learns who it is, ends and yields."""

from __future__ import annotations

from weakref import WeakKeyDictionary

from doca_py._driver.constants import CONSTANTS
from doca_py._driver.interface import Attributes, Handle
from doca_py._fake.abi.app import kernel_of
from doca_py._fake.abi.device_calls import (
    device_call,
    device_call_as,
    int32,
    pointer,
    uint32,
    uint64,
)
from doca_py._fake.abi.host_calls import HostCalls, stops_kernels
from doca_py._fake.abi.objects import HostObject
from doca_py._fake.abi.status import given, require, require_range
from doca_py._fake.cpu.platform import Stop
from doca_py._fake.flexio.process import FlexioProcess
from doca_py._fake.hw.activation import Activation
from doca_py._fake.hw.caller import Outcome
from doca_py._fake.hw.function import Function
from doca_py._fake.hw.process import Process
from doca_py._fake.hw.thread import Thread

_THREAD_CONTEXT = 0x7C7C_0000_0000_0000
"""The context is opaque, so this is no address, and a kernel that looks inside it faults."""

_names: WeakKeyDictionary[Process, dict[str, int]] = WeakKeyDictionary()
"""Where each thread name that a kernel has asked for lies in the heap."""

_STRICT = CONSTANTS["FLEXIO_AFFINITY_STRICT"]


def entry_point(owner: FlexioProcess, handle: Handle, kind: str = "") -> Function:
    """The kernel of a handler or a task, which is given one 64-bit argument."""
    function = kernel_of(owner.working().image, handle, kind)
    require(len(function.types) <= 1, "INVALID_VALUE", f"{function.signature} takes too much")
    return function


class FlexioThread(HostObject):
    """A handler, or a worker of a command queue."""

    name = ""

    def __init__(self, owner: FlexioProcess) -> None:
        super().__init__(owner.card, owner)
        self.owner = owner
        self.thread_id = next(owner.thread_ids)


class EventHandler(FlexioThread):
    kind = "event handler"
    handle_bits = 32

    def __init__(self, owner: FlexioProcess, function: Function, attributes: Attributes) -> None:
        affinity = attributes.get("affinity") or {}
        eu = affinity.get("id", 0) if affinity.get("type") == _STRICT else None
        require_range("the EU", eu or 0, 0, owner.card.profile.eus - 1)
        owner.add_threads(1)
        super().__init__(owner)
        self.name = attributes.get("name") or ""
        self.continuable = bool(attributes.get("continuable"))
        self.thread = Thread(owner.process, self, "handler", function)
        self.thread.eu = eu
        self.thread.local_storage = attributes.get("thread_local_storage_daddr", 0)
        owner.process.parts[self.thread] = None

    def __str__(self) -> str:
        return f"{super().__str__()} '{self.thread.function.name}'"

    def run(self, argument: int) -> None:
        self.owner.working()
        require(not self.started, "BAD_STATE", f"{self} has already been run")
        self.started, self.thread.argument = True, argument
        self.thread.run()

    def destroy(self, status: str = "IN_USE") -> None:
        super().destroy(status)
        self.thread.halt()
        self.owner.process.add_threads(-1)
        del self.owner.process.parts[self.thread]


class HandlerCalls(HostCalls):
    flexio_event_handler_destroy = stops_kernels(EventHandler.method("destroy"))
    flexio_event_handler_get_id = EventHandler.getter("thread_id")
    flexio_event_handler_run = EventHandler.method("run")
    flexio_event_handler_get_thread = EventHandler.alias()  # only packet queues take a thread

    def flexio_event_handler_create(self, owner: FlexioProcess, fattr: Attributes | None) -> Handle:
        attributes = given(fattr)
        function = entry_point(owner, attributes.get("host_stub_func"), "global")
        return EventHandler(owner, function, attributes)

    def flexio_event_handler_get_activation_id(self, handler: EventHandler) -> int:
        return handler.owner.process.export(handler)


@device_call
def flexio_dev_event_handler_activate(caller: Activation, handler: EventHandler) -> None:
    handler.thread.notify(caller)


@device_call
def flexio_dev_get_thread_ctx(caller: Activation, to: pointer) -> int32:
    if not to:
        return -1
    caller.hart.store(to, 8, _THREAD_CONTEXT)
    caller.no_effect()
    return 0


@device_call
def flexio_dev_get_thread_id(caller: Activation, context: pointer) -> uint32:
    thread, owner = caller.owner, caller.process.owner
    caller.no_effect()
    if isinstance(thread, FlexioThread):
        return thread.thread_id
    if isinstance(owner, FlexioProcess):
        return owner.rpc_thread_id
    return caller.rank if thread is None else thread.number


@device_call
def flexio_dev_get_thread_local_storage(caller: Activation, context: pointer) -> uint64:
    caller.no_effect()
    return caller.local_storage


@device_call
def flexio_dev_get_current_thread_name(caller: Activation) -> pointer:
    name = caller.owner.name if isinstance(caller.owner, FlexioThread) else ""
    addresses, space = _names.setdefault(caller.process, {}), caller.process.space
    if name not in addresses:
        text = name.encode(errors="replace") + b"\0"
        addresses[name] = space.allocate(len(text), "that holds a thread's name").base
        space.writing(addresses[name], len(text), caller.card.host.actor)[:] = text
    return addresses[name]


def _leave(caller: Activation, outcome: Outcome) -> Stop:
    if caller.kind not in ("handler", "thread"):
        message = f"flexio_dev_thread_{outcome} is for event handlers, and {caller} is not one"
        caller.warn("wrong-caller", message, hint="end an RPC or a task by returning")
    return caller.leave(outcome)


@device_call_as("flexio_dev_thread_reschedule", "flexio_dev_reschedule")
def _reschedule(caller: Activation) -> Stop:
    return _leave(caller, "reschedule")


@device_call
def flexio_dev_thread_retrigger(caller: Activation) -> Stop:
    return _leave(caller, "retrigger")


@device_call
def flexio_dev_thread_finish(caller: Activation) -> Stop:
    return _leave(caller, "finish")


def _yield(caller: Activation, *, retrigger: bool) -> Stop | None:
    if isinstance(caller.owner, EventHandler) and caller.owner.continuable:
        return caller.owner.thread.yield_until_woken(retrigger=retrigger)
    message = f"{caller} is not a continuable handler, so it goes straight on"
    caller.warn("flexio-yield-ignored", message)
    caller.no_effect()
    return None


@device_call
def flexio_dev_yield(caller: Activation, context: pointer) -> Stop | None:
    return _yield(caller, retrigger=False)


@device_call
def flexio_dev_yield_and_retrigger(caller: Activation) -> Stop | None:
    return _yield(caller, retrigger=True)
