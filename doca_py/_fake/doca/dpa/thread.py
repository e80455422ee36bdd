"""DOCA threads, their groups and their event channels."""

from __future__ import annotations

from collections import deque

from doca_py._driver.interface import Handle
from doca_py._fake.abi.app import kernel_of
from doca_py._fake.abi.device_calls import device_call, int32, uint32, uint64
from doca_py._fake.abi.host_calls import HostCalls, stops_kernels
from doca_py._fake.abi.objects import Idle
from doca_py._fake.abi.status import StatusError, require, require_range
from doca_py._fake.cpu.platform import Stop
from doca_py._fake.doca.core.devices import DeviceInfo, always_supported
from doca_py._fake.doca.core.dpa import Context, Member
from doca_py._fake.doca.dpa.affinity import Affinity, GroupAffinity
from doca_py._fake.hw.activation import Activation
from doca_py._fake.hw.caller import Departure, Outcome
from doca_py._fake.hw.function import Function
from doca_py._fake.hw.resource import Part, Refused
from doca_py._fake.hw.thread import Thread
from doca_py._fake.report.location import SourceLocation

_CHANNEL_COMPLETIONS = 1024  # assumed: no source gives a card's figure


class DpaThread(Member):
    """It holds the settings from which each start makes `thread`."""

    kind = "thread"
    thread: Thread

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.function: Function | None = None
        self.argument = 0
        self.local_storage = 0
        self.affinity: Affinity | GroupAffinity | None = None
        self.eu: int | None = None
        self.group: ThreadGroup | None = None
        self.rank = 0
        self.channel: deque[int] | None = None
        """With an event channel, the ids of the completions that have woken it."""
        self.channel_size = 0
        self.logged = False
        self.suppressed: SourceLocation | None = None
        """Its first log call that was below the context's level."""

    def __str__(self) -> str:
        return f"thread {self.number}" + (f" '{self.function.name}'" if self.function else "")

    def start(self, *parts: Part) -> None:
        process = self.context.working()
        if self.function is None:
            raise StatusError("BAD_STATE", f"{self} has no function")
        thread = Thread(process, self, "thread", kernel_of(process.image, self.function, "global"))
        eus = self.card.profile.eus
        if self.eu is not None and self.eu >= eus:
            raise Refused(f"there is no EU {self.eu}: the ids run from 0 to {eus - 1}")
        process.add_threads(1)
        thread.argument, thread.local_storage = self.argument, self.local_storage
        thread.eu = self.eu
        if self.group is not None:
            thread.rank, thread.group_size = self.rank, self.group.size
            thread.departed_ranks = self.group.departed_ranks
        self.thread = thread
        super().start(thread)

    def stop(self) -> None:
        # DOCA does not check for completions that are still attached, and dpa-bench has one.
        super().stop()
        self.context.process.add_threads(-1)

    def wait_failed(self) -> None:
        # A thread that is still in its kernel has not been missed, so the log level is no cause.
        if self.suppressed is not None and not self.logged and self.thread.activation is None:
            name = f"{self}, created at {self.origin},"
            message = f"{name} has run, and logged only below the context's level"
            self.card.reporter.warn("log-suppressed", message, self.suppressed)


class ThreadGroup(Member):
    kind = "thread group"

    def __init__(self, context: Context, size: int) -> None:
        require_range("the number of threads", size, 1, context.card.profile.max_threads)
        super().__init__(context)
        self.size = size
        self.threads: dict[int, DpaThread] = {}
        self.departed_ranks: list[Departure] = []


class ThreadCalls(HostCalls):
    doca_dpa_thread_start = DpaThread.method("ensure_started")
    doca_dpa_thread_stop = stops_kernels(DpaThread.method("ensure_stopped"))
    doca_dpa_thread_get_local_storage = DpaThread.getter("local_storage")
    doca_dpa_thread_group_get_num_threads = ThreadGroup.getter("size")
    doca_dpa_thread_group_stop = ThreadGroup.method("stop")
    doca_dpa_cap_event_channel_is_supported = always_supported
    doca_dpa_cap_get_max_num_event_channels = DeviceInfo.getter("card.profile.max_threads")
    doca_dpa_thread_get_max_num_completions_per_event_channel = DpaThread.getter("channel_size")
    doca_dpa_thread_get_id = DpaThread.method("started_id")
    doca_dpa_cap_get_max_num_completions_per_event_channel = DeviceInfo.constant(
        _CHANNEL_COMPLETIONS
    )
    doca_dpa_thread_create = DpaThread.constructor()
    doca_dpa_thread_group_create = ThreadGroup.constructor()
    doca_dpa_thread_get_func_arg = DpaThread.getter("function", "argument")

    def doca_dpa_thread_set_func_arg(self, thread: Idle[DpaThread], func: Handle, arg: int) -> None:
        require(isinstance(func, Function), "INVALID_VALUE", "the function is not a kernel")
        thread.function, thread.argument = func, arg

    def doca_dpa_thread_set_local_storage(self, thread: Idle[DpaThread], dev_ptr: int) -> None:
        thread.local_storage = dev_ptr

    def doca_dpa_thread_set_affinity(self, thread: Idle[DpaThread], affinity: Affinity) -> None:
        thread.affinity, thread.eu = affinity, affinity.value

    def doca_dpa_thread_get_affinity(self, thread: DpaThread) -> Handle:
        return thread.affinity if isinstance(thread.affinity, Affinity) else None

    def doca_dpa_thread_set_group_affinity(
        self, thread: Idle[DpaThread], affinity: GroupAffinity
    ) -> None:
        thread.affinity, thread.eu = affinity, None

    def doca_dpa_thread_get_group_affinity(self, thread: DpaThread) -> Handle:
        return thread.affinity if isinstance(thread.affinity, GroupAffinity) else None

    def doca_dpa_thread_run(self, thread: DpaThread) -> None:
        thread.require_started()
        thread.context.working()
        thread.thread.run()

    @stops_kernels
    def doca_dpa_thread_destroy(self, thread: DpaThread) -> None:
        thread.destroy()
        if thread.group is not None:
            del thread.group.threads[thread.rank]

    def doca_dpa_thread_group_set_thread(
        self, group: ThreadGroup, thread: Idle[DpaThread], rank: int
    ) -> None:
        require_range("the rank", rank, 0, group.size - 1)
        group.context.require_related(thread)
        group.context.require_started()
        group.require_not_started()
        require(thread.group is None, "BAD_STATE", f"{thread} is already in {thread.group}")
        require(rank not in group.threads, "BAD_STATE", f"rank {rank} of {group} is taken")
        group.threads[rank] = thread
        thread.group, thread.rank = group, rank

    def doca_dpa_thread_group_start(self, group: ThreadGroup) -> None:
        for rank in range(group.size):
            require(rank in group.threads, "BAD_STATE", f"rank {rank} of {group} has no thread")
            group.threads[rank].require_started()
        group.start()

    def doca_dpa_thread_group_destroy(self, group: ThreadGroup) -> None:
        group.destroy()
        for thread in group.threads.values():
            thread.group = None

    def doca_dpa_thread_set_event_channel_enabled(
        self, thread: Idle[DpaThread], enabled: int
    ) -> None:
        context = thread.context
        require(context.base is context, "NOT_PERMITTED", f"{context} is an extension")
        thread.channel = deque() if enabled else None

    def doca_dpa_thread_get_event_channel_enabled(self, thread: DpaThread) -> int:
        return int(thread.channel is not None)

    def doca_dpa_thread_set_max_num_completions_per_event_channel(
        self, thread: Idle[DpaThread], count: int
    ) -> None:
        require_range("the number of completions", count, 1, _CHANNEL_COMPLETIONS)
        require(count.bit_count() == 1, "INVALID_VALUE", f"{count} is not a power of two")
        thread.channel_size = count


def _require_thread(caller: Activation, call: str) -> None:
    if caller.kind != "thread":
        caller.warn("wrong-caller", f"{call} is for threads, and {caller} is not one")


def _require_rank(caller: Activation, call: str) -> None:
    if caller.kind not in ("kernel", "thread"):
        message = f"{call} reads thread storage, which DOCA does not set up for {caller}"
        caller.warn("wrong-caller", message, hint="pass the number as an argument instead")
    caller.no_effect()


def _leave(caller: Activation, outcome: Outcome) -> Stop:
    _require_thread(caller, f"doca_dpa_dev_thread_{outcome}")
    return caller.leave(outcome)


@device_call
def doca_dpa_dev_thread_reschedule(caller: Activation) -> Stop:
    return _leave(caller, "reschedule")


@device_call
def doca_dpa_dev_thread_retrigger(caller: Activation) -> Stop:
    return _leave(caller, "retrigger")


@device_call
def doca_dpa_dev_thread_finish(caller: Activation) -> Stop:
    return _leave(caller, "finish")


@device_call
def doca_dpa_dev_yield(caller: Activation) -> Stop | None:
    if caller.kind != "kernel":
        message = f"doca_dpa_dev_yield is for launched kernels, and {caller} is not one"
        caller.warn("wrong-caller", message)
    return caller.give_way()


@device_call
def doca_dpa_dev_thread_rank(caller: Activation) -> uint32:
    _require_rank(caller, "doca_dpa_dev_thread_rank")
    return caller.rank


@device_call
def doca_dpa_dev_num_threads(caller: Activation) -> uint32:
    _require_rank(caller, "doca_dpa_dev_num_threads")
    return caller.group_size


@device_call
def doca_dpa_dev_thread_get_local_storage(caller: Activation) -> uint64:
    _require_thread(caller, "doca_dpa_dev_thread_get_local_storage")
    caller.no_effect()
    return caller.local_storage


@device_call
def doca_dpa_dev_thread_get_completion_id_from_event_channel(caller: Activation) -> int32:
    thread = caller.owner
    if isinstance(thread, DpaThread) and thread.channel:
        return thread.channel.popleft()
    caller.no_effect(until=caller.card.memory)  # every completion notifies that
    return -1
