"""Completion queues and notification completions: the two things that wake a thread."""

from __future__ import annotations

from collections import deque

from doca_py._driver.constants import CONSTANTS
from doca_py._driver.interface import Handle
from doca_py._fake.abi.objects import HostCalls, require, require_range
from doca_py._fake.cpu.memory.order import Actor, SyncPoint
from doca_py._fake.doca.dpa.context import Context, Member
from doca_py._fake.doca.dpa.thread import Thread
from doca_py._fake.report.rule import Fault

_SEND = CONSTANTS["DOCA_DPA_DEV_COMP_SEND"]


class Element:
    """One completion. `index` counts the operations of its work queue."""

    syndrome = vendor_syndrome = opcode = queue_number = 0
    time = 0.0

    def __init__(
        self,
        user_data: int,
        *,
        type: int = _SEND,
        index: int = 0,
        size: int = 0,
        immediate: int = 0,
    ) -> None:
        self.user_data = user_data
        self.type = type
        self.index = index
        self.size = size
        self.immediate = immediate
        self.point = SyncPoint()


def queue_size(context: Context, size: int) -> int:
    """DOCA rounds the size of a queue up to a power of two."""
    require_range("the queue size", size, 1, context.engine.profile.max_queue_size)
    return 1 << (size - 1).bit_length()


class Completion(Member):
    kind = "completion"

    def __init__(self, context: Context, size: int) -> None:
        self.size = queue_size(context, size)
        super().__init__(context)
        self.thread: Thread | None = None
        self.armed = True
        self.pending: deque[Element] = deque()
        self.unacknowledged = 0
        self.taken = 0
        self.slots: dict[int, Element] = {}
        """The elements that were read, until the ring comes round to their slot again."""

    def push(self, element: Element, actor: Actor) -> None:
        """Deliver an element, after all that `actor` has done. Raises Fault if it is full."""
        if len(self.pending) + self.unacknowledged >= self.size:
            raise Fault(
                "queue-overflow",
                f"{self} has {self.size} slots, and all are taken: {len(self.pending)} not read "
                f"and {self.unacknowledged} not acknowledged",
            )
        element.time = self.engine.clock()
        actor.release(element.point)
        self.pending.append(element)
        self.fire()
        self.engine.stir()

    def fire(self) -> None:
        if self.armed and self.pending and self.thread is not None:
            self.armed = False
            self.thread.completed(self, self.pending[-1].point)

    def describe(self) -> list[str]:
        state = "polled"
        if self.thread is not None:
            state = f"{'armed' if self.armed else 'not armed'}, for {self.thread}"
        counts = f"{len(self.pending)} pending, {self.unacknowledged} not acknowledged"
        return [f"{self}: {state}; {counts}, of {self.size}"]


class Notification(Member):
    kind = "notification completion"

    def __init__(self, context: Context, thread: Thread) -> None:
        super().__init__(context, thread)
        self.thread = thread


def _attach(source: Member, thread: Thread | None) -> None:
    if thread is not None:
        thread.require_started()
    source.start()
    if thread is not None and thread.runnable:
        message = f"{source} is attached to {thread} after the thread was run"
        source.engine.reporter.warn("thread-run-early", message, None)


def _thread_of(context: Context, handle: Handle) -> Thread:
    thread = Thread.of(handle)
    require(thread.context.base is context.base, "INVALID_VALUE", f"{thread} is another context's")
    return thread


class CompletionCalls(HostCalls):
    def doca_dpa_completion_create(self, dpa: Handle, queue_size: int) -> Handle:
        return Completion(Context.of(dpa), queue_size)

    def doca_dpa_completion_set_thread(self, dpa_comp: Handle, dpa_thread: Handle) -> None:
        completion = Completion.of(dpa_comp)
        thread = _thread_of(completion.context, dpa_thread)
        completion.require_not_started()
        if completion.thread is not None:
            completion.let_go(completion.thread)
        completion.thread = thread
        completion.depend_on(thread)

    def doca_dpa_completion_start(self, dpa_comp: Handle) -> None:
        completion = Completion.of(dpa_comp)
        thread = completion.thread
        if thread is not None and thread.channel is not None:
            attached = sum(isinstance(d, Completion) and d.started for d in thread.dependents)
            require(attached < thread.channel_size, "BAD_STATE", "the event channel is full")
        _attach(completion, thread)

    def doca_dpa_completion_stop(self, dpa_comp: Handle) -> None:
        completion = Completion.of(dpa_comp)
        for user in completion.dependents:
            require(not user.started, "BAD_STATE", f"{user} still reports to {completion}")
        completion.stop()
        completion.pending.clear()
        completion.armed, completion.unacknowledged = True, 0

    def doca_dpa_completion_destroy(self, dpa_comp: Handle) -> None:
        Completion.of(dpa_comp).destroy()

    def doca_dpa_completion_get_dpa_handle(self, dpa_comp: Handle) -> int:
        return Completion.of(dpa_comp).handle()

    def doca_dpa_completion_get_id(self, dpa_comp: Handle) -> int:
        completion = Completion.of(dpa_comp)
        completion.require_started()
        return completion.number

    def doca_dpa_completion_get_queue_size(self, dpa_comp: Handle) -> int:
        return Completion.of(dpa_comp).size

    def doca_dpa_completion_get_thread(self, dpa_comp: Handle) -> Handle:
        return Completion.of(dpa_comp).thread

    def doca_dpa_notification_completion_create(self, dpa: Handle, dpa_thread: Handle) -> Handle:
        context = Context.of(dpa)
        return Notification(context, _thread_of(context, dpa_thread))

    def doca_dpa_notification_completion_start(self, notify_comp: Handle) -> None:
        notification = Notification.of(notify_comp)
        thread = notification.thread
        require(thread.channel is None, "NOT_SUPPORTED", f"{thread} has an event channel")
        _attach(notification, thread)

    def doca_dpa_notification_completion_stop(self, notify_comp: Handle) -> None:
        Notification.of(notify_comp).stop()

    def doca_dpa_notification_completion_destroy(self, notify_comp: Handle) -> None:
        Notification.of(notify_comp).destroy()

    def doca_dpa_notification_completion_get_dpa_handle(self, notify_comp: Handle) -> int:
        return Notification.of(notify_comp).handle()

    def doca_dpa_notification_completion_get_thread(self, notify_comp: Handle) -> Handle:
        return Notification.of(notify_comp).thread
