"""Reading, acknowledging and re-arming completion queues."""

from __future__ import annotations

from collections.abc import Callable

from doca_py._fake.abi.device_calls import device_call
from doca_py._fake.cpu.hart import Hart
from doca_py._fake.cpu.isa.abi import int32
from doca_py._fake.doca.dpa.completion import Completion, Element
from doca_py._fake.hw.activation import Activation
from doca_py._fake.report.rule import Fault

# An element's handle is its queue's, with the slot in bits that a handle leaves clear.
_SLOT_SHIFT = 32
_SLOT_BITS = 0xFF_FFFF << _SLOT_SHIFT


@device_call()
def doca_dpa_dev_get_completion(hart: Hart) -> int:
    handle, pointer = hart.x[10:12]
    queue = hart.platform.lookup(handle, Completion)
    if not queue.pending:
        hart.looked(queue, 2)
        return 0
    slot = queue.taken % queue.size + 1
    hart.store(pointer, 8, handle | slot << _SLOT_SHIFT)
    element = queue.slots[slot] = queue.pending.popleft()
    queue.taken += 1
    queue.unacknowledged += 1
    hart.actor.acquire(element.point)
    return 1


@device_call()
def doca_dpa_dev_completion_ack(hart: Hart) -> None:
    activation: Activation = hart.platform
    queue, count = activation.lookup(hart.x[10], Completion), hart.x[11]
    if not count:
        hart.looked(None, 2)
    excess = count - queue.unacknowledged
    queue.unacknowledged = max(-excess, 0)
    if excess > 0:
        message = f"{count} elements of {queue} are acknowledged, and {count - excess} were read"
        activation.warn("completion-over-acked", message)


@device_call()
def doca_dpa_dev_completion_request_notification(hart: Hart) -> None:
    queue = hart.platform.lookup(hart.x[10], Completion)
    if queue.armed:
        hart.looked(queue)
    queue.armed = True
    queue.fire()


def element_of(hart: Hart) -> Element:
    """The element that is a call's first argument."""
    handle = hart.x[10]
    queue, process = hart.platform.engine.handles.live.get(handle & ~_SLOT_BITS, (None, None))
    if isinstance(queue, Completion) and process is hart.platform.process:
        element = queue.slots.get((handle & _SLOT_BITS) >> _SLOT_SHIFT)
        if element is not None:
            return element
    message = f"{handle:#x} is not an element that doca_dpa_dev_get_completion gave"
    raise Fault("bad-handle", message, hint="use the element only if that call returned 1")


def _getter(name: str, read: Callable[[Element], int]) -> None:
    device_call(f"doca_dpa_dev_{name}")(lambda hart: int32(read(element_of(hart))))


_getter("get_completion_type", lambda element: element.type)
_getter("get_completion_user_data", lambda element: element.user_data)
_getter("get_completion_immediate", lambda element: element.immediate)
_getter("completion_element_get_error_syndrome", lambda element: element.syndrome)
_getter("completion_element_get_vendor_error_syndrome", lambda element: element.vendor_syndrome)
_getter("completion_element_get_qpn", lambda element: element.queue_number)
_getter("completion_element_get_srqn", lambda element: 0)  # no receive queue here is shared
_getter("completion_element_get_received_bytes", lambda element: element.size)
_getter("completion_element_get_swqe_opcode", lambda element: element.opcode)
_getter("completion_element_get_wqe_counter", lambda element: element.index & 0xFFFF)


@device_call()
def doca_dpa_dev_completion_element_get_timestamp(hart: Hart) -> int:
    """Nanoseconds of device time. A card's unit is not known."""
    return int(element_of(hart).time * 1e9)
