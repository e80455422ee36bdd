"""Completion queues and notification completions: the two things that wake a thread."""

from __future__ import annotations

from collections.abc import Callable
from typing import Annotated

from doca_py._driver.constants import CONSTANTS
from doca_py._fake.abi.device_calls import (
    Word,
    device_call,
    device_call_as,
    int32,
    pointer,
    uint32,
    uint64,
)
from doca_py._fake.abi.host_calls import HostCalls, stops_kernels
from doca_py._fake.abi.objects import Idle
from doca_py._fake.abi.status import require, rounded_size
from doca_py._fake.checks.race_objects import QueueReaders
from doca_py._fake.doca.core.dpa import Context, Member
from doca_py._fake.doca.dpa.thread import DpaThread
from doca_py._fake.hw.activation import Activation
from doca_py._fake.hw.queues.completion import CompletionQueue, Cqe
from doca_py._fake.hw.resource import Part
from doca_py._fake.report.rule import Fault

# An element's handle is its queue's, with the slot in bits that a handle leaves clear.
_SLOT_SHIFT = 32
_SLOT_BITS = 0xFF_FFFF << _SLOT_SHIFT


class Completion(Member):
    kind = "completion"
    queue: CompletionQueue

    def __init__(self, context: Context, size: int) -> None:
        self.size = rounded_size("the queue size", size, context.card.profile.max_queue_size)
        super().__init__(context)
        self.thread: DpaThread | None = None
        self.readers = QueueReaders(self)
        self.slots: dict[int, Cqe] = {}
        """The elements that were read, until the ring comes round to their slot again."""

    def start(self, *parts: Part) -> None:
        thread = self.thread
        if thread is not None:
            check_attachment(self, thread)
            attached = sum(isinstance(d, Completion) and d.started for d in thread.dependents)
            has_room = thread.channel is None or attached < thread.channel_size
            require(has_room, "BAD_STATE", "the event channel is full")
        self.queue = CompletionQueue(self.card, self, self.size, thread.thread if thread else None)
        self.queue.on_wake = self._tell_channel
        super().start(self.queue)

    def stop(self) -> None:
        super().stop()
        self.queue.thread = None  # what is still reported to it wakes nothing

    def _tell_channel(self) -> None:
        channel = self.thread.channel if self.thread else None
        if channel is not None and self.number not in channel:
            channel.append(self.number)


class Notification(Member):
    kind = "notification completion"

    def __init__(self, context: Context, thread: DpaThread) -> None:
        context.require_related(thread)
        super().__init__(context, thread)
        self.thread = thread


def check_attachment(source: Member, thread: DpaThread) -> None:
    thread.require_started()
    if thread.thread.runnable:
        message = f"{source} is attached to {thread} after the thread was run"
        source.card.reporter.warn("thread-run-early", message, None)


class CompletionCalls(HostCalls):
    doca_dpa_completion_start = Completion.method("ensure_started")
    # DOCA does not check for queues that still report to it, and dpa-bench stops it first.
    doca_dpa_completion_stop = stops_kernels(Completion.method("ensure_stopped"))
    doca_dpa_completion_destroy = stops_kernels(Completion.method("destroy"))
    doca_dpa_completion_get_dpa_handle = Completion.method("handle")
    doca_dpa_completion_get_queue_size = Completion.getter("size")
    doca_dpa_completion_get_thread = Completion.getter("thread")
    doca_dpa_notification_completion_stop = stops_kernels(Notification.method("stop"))
    doca_dpa_notification_completion_destroy = stops_kernels(Notification.method("destroy"))
    doca_dpa_notification_completion_get_dpa_handle = Notification.method("handle")
    doca_dpa_notification_completion_get_thread = Notification.getter("thread")
    doca_dpa_completion_get_id = Completion.method("started_id")
    doca_dpa_completion_create = Completion.constructor()
    doca_dpa_notification_completion_create = Notification.constructor()

    def doca_dpa_completion_set_thread(self, comp: Idle[Completion], thread: DpaThread) -> None:
        comp.context.require_related(thread)
        comp.thread = comp.attach(thread, comp.thread)

    def doca_dpa_notification_completion_start(self, notification: Notification) -> None:
        thread = notification.thread
        require(thread.channel is None, "NOT_SUPPORTED", "its thread has an event channel")
        check_attachment(notification, thread)
        notification.start()


@device_call
def doca_dpa_dev_thread_notify(caller: Activation, notification: Notification) -> None:
    thread, context, image = notification.thread.thread, notification.context, caller.process.image
    # Reported: a program with no attributes at all can notify.
    if not image.attributes.get("Generating_Empty_CQE", True):
        source = image.attributes_file or "the program"
        message = f"{thread} is not woken, since {source} lacks Generating_Empty_CQE"
        caller.warn("notify-disabled", message)
    elif context is context.base or context.is_selected(caller):  # if not, check_use has warned
        thread.notify(caller)
        return
    thread.missed = caller.site()


@device_call
def doca_dpa_dev_get_completion(caller: Activation, completion: Completion, to: pointer) -> int32:
    if (cqe := completion.queue.poll(caller)) is None:
        return 0
    completion.readers.read(caller)
    slot = (completion.queue.taken - 1) % completion.size + 1
    completion.slots[slot] = cqe
    caller.hart.store(to, 8, caller.process.export(completion) | slot << _SLOT_SHIFT)
    return 1


@device_call
def doca_dpa_dev_completion_ack(caller: Activation, completion: Completion, count: uint64) -> None:
    completion.queue.acknowledge(caller, count)


@device_call
def doca_dpa_dev_completion_request_notification(
    caller: Activation, completion: Completion
) -> None:
    completion.queue.arm(caller)


def _element(caller: Activation, handle: int) -> Cqe:
    completion, process = caller.card.handles.live.get(handle & ~_SLOT_BITS, (None, None))
    if isinstance(completion, Completion) and process is caller.process:
        cqe = completion.slots.get((handle & _SLOT_BITS) >> _SLOT_SHIFT)
        if cqe is not None:
            return cqe
    message = f"{handle:#x} is not an element that doca_dpa_dev_get_completion gave"
    raise Fault("bad-handle", message, hint="use the element only if that call returned 1")


Element = Annotated[Cqe, Word(64, decode=_element)]


def _getter(name: str, read: Callable[[Cqe], int]) -> None:
    @device_call_as(f"doca_dpa_dev_{name}")
    def get(caller: Activation, element: Element) -> uint32:
        return read(element)


_getter("get_completion_type", lambda cqe: CONSTANTS[f"DOCA_DPA_DEV_COMP_{cqe.kind}"])
_getter("get_completion_user_data", lambda cqe: cqe.user_data)
_getter("get_completion_immediate", lambda cqe: cqe.immediate)
_getter("completion_element_get_error_syndrome", lambda cqe: cqe.syndrome)
_getter("completion_element_get_vendor_error_syndrome", lambda cqe: 0)
_getter("completion_element_get_qpn", lambda cqe: cqe.queue_number)
_getter("completion_element_get_srqn", lambda cqe: cqe.shared_number)
_getter("completion_element_get_received_bytes", lambda cqe: cqe.size)
_getter("completion_element_get_swqe_opcode", lambda cqe: cqe.opcode)
_getter("completion_element_get_wqe_counter", lambda cqe: cqe.index & 0xFFFF)


@device_call
def doca_dpa_dev_completion_element_get_timestamp(caller: Activation, element: Element) -> uint64:
    """Nanoseconds of device time. A card's unit is not known."""
    return int(element.time * 1e9)
