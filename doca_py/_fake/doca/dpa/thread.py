"""DOCA threads, their groups and their affinities."""

from __future__ import annotations

from collections import deque
from typing import TYPE_CHECKING

from doca_py._driver.interface import Handle
from doca_py._fake.abi.objects import HostCalls, HostObject, Refusal, require, require_range
from doca_py._fake.cpu.memory.order import Actor, SyncPoint, join
from doca_py._fake.doca.core.devices import DeviceInfo
from doca_py._fake.doca.dpa.context import Context, Member
from doca_py._fake.hw.activation import Activation
from doca_py._fake.hw.app import Function
from doca_py._fake.hw.describe import doing
from doca_py._fake.report.reporter import Site

if TYPE_CHECKING:
    from doca_py._fake.doca.dpa.completion import Completion

_CHANNEL_COMPLETIONS = 1024  # assumed: no source gives a card's figure


class Affinity(HostObject):
    kind = "EU affinity"
    value: int | None = None


class GroupAffinity(HostObject):
    """The fake has no EU groups, so a thread with one roams."""

    kind = "EU group affinity"
    value: int | None = None


class Thread(Member):
    kind = "thread"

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
        self.channel_size = 0
        self.runnable = False
        self.finished = False
        self.woken = False
        """An event has come that no activation has begun after. Several merge into one."""
        self.activation: Activation | None = None
        self.activations = 0
        self.last_site: Site | None = None
        self.missed: Site | None = None
        """The last notification that came to nothing."""
        self.logged = False
        self.suppressed: Site | None = None
        self._halted = False
        self._point = SyncPoint()

    def __str__(self) -> str:
        return f"thread {self.number}" + (f" '{self.function.name}'" if self.function else "")

    def entry(self) -> Site:
        assert self.function is not None
        return self.function.entry()

    def start(self) -> None:
        self.require_not_started()
        process = self.context.working()
        require(self.function, "BAD_STATE", f"{self} has no function")
        process.app.kernel(self.function, "global")
        eus = self.engine.profile.eus
        if self.eu is not None and self.eu >= eus:
            raise Refusal("DRIVER", f"there is no EU {self.eu}: the ids run from 0 to {eus - 1}")
        process.add_threads(1)
        super().start()
        self.runnable = self.finished = self.woken = self._halted = False

    def stop(self) -> None:
        for user in self.dependents:
            require(not user.started, "BAD_STATE", f"{user} is still attached to {self}")
        super().stop()
        self.context.process.add_threads(-1)

    def run(self) -> None:
        self.require_started()
        self.context.working()
        require(not self.runnable, "BAD_STATE", f"{self} has already been run")
        self.runnable = True
        self._activate()

    def notified(self, actor: Actor) -> None:
        actor.release(self._point)
        self.woken = True
        self._activate()

    def completed(self, completion: Completion, point: SyncPoint) -> None:
        join(self._point.clock, point.clock)
        if self.channel is not None and completion.number not in self.channel:
            self.channel.append(completion.number)
        self.woken = True
        self._activate()

    def halt(self) -> None:
        if self.started and not self._halted and not self.context.process.dead:
            for hook in self.engine.hooks.thread_halted:
                hook(self)
        self._halted = True
        if self.activation is not None:
            self.activation.halt()

    def is_bundled(self) -> bool:
        """Whether it is one of the threads behind streams, which idle by design."""
        return self.function is not None and self.function.name.startswith("doca_py_stream")

    def is_asleep(self) -> bool:
        return self.runnable and not (self.finished or self._halted or self.activation)

    def describe(self) -> list[str]:
        if self.activation is not None:
            return [f"{self}: {doing(self.activation)}; in activation {self.activations + 1}"]
        if self.finished or self._halted:
            state = "finished" if self.finished else "stopped"
        else:
            state = "runnable, waiting to be woken" if self.runnable else "started, not yet run"
        count = f"{self.activations} activation{'' if self.activations == 1 else 's'}"
        left = f", last left at {self.last_site}" if self.last_site else ""
        return [f"{self}: {state}; {count}{left}"]

    def _activate(self) -> None:
        if not (self.woken and self.is_asleep()):
            return
        assert self.function is not None
        self.woken = False
        self.engine.host_release(self._point)
        process, arguments = self.context.process, (self.argument,)
        takes = arguments if self.function.types else ()
        run = Activation(process, "thread", self.function, takes, after=self._point, host=self)
        run.local_storage, run.affinity, run.on_end = self.local_storage, self.eu, self._ended
        if self.group is not None:
            run.rank, run.group_size = self.rank, self.group.size
        self.activation = run
        run.submit()

    def _ended(self, activation: Activation) -> None:
        self.activation = None
        if activation.hart is None:
            return
        self.activations += 1
        self.last_site = activation.site()
        activation.release(self._point)
        self.finished = activation.outcome in ("finish", "returned")
        self.woken |= activation.outcome == "retrigger"
        if activation.outcome != "halted":
            self._activate()


class ThreadGroup(Member):
    kind = "thread group"

    def __init__(self, context: Context, size: int) -> None:
        require_range("the number of threads", size, 1, context.engine.profile.max_threads)
        super().__init__(context)
        self.size = size
        self.threads: dict[int, Thread] = {}


def _unstarted(handle: Handle) -> Thread:
    thread = Thread.of(handle)
    thread.require_not_started()
    return thread


def _value_of(affinity: Affinity | GroupAffinity) -> int:
    if affinity.value is None:
        raise Refusal("INVALID_VALUE", f"{affinity} is not set")
    return affinity.value


class ThreadCalls(HostCalls):
    def doca_dpa_thread_create(self, dpa: Handle) -> Handle:
        return Thread(Context.of(dpa))

    def doca_dpa_thread_set_func_arg(self, dpa_thread: Handle, func: Handle, arg: int) -> None:
        thread = _unstarted(dpa_thread)
        require(isinstance(func, Function), "INVALID_VALUE", "the function is not a kernel")
        thread.function, thread.argument = func, arg

    def doca_dpa_thread_get_func_arg(self, dpa_thread: Handle) -> tuple[Handle, int]:
        thread = Thread.of(dpa_thread)
        return thread.function, thread.argument

    def doca_dpa_thread_set_local_storage(self, dpa_thread: Handle, dev_ptr: int) -> None:
        _unstarted(dpa_thread).local_storage = dev_ptr

    def doca_dpa_thread_get_local_storage(self, dpa_thread: Handle) -> int:
        return Thread.of(dpa_thread).local_storage

    def doca_dpa_thread_set_affinity(self, dpa_thread: Handle, affinity: Handle) -> None:
        thread, chosen = _unstarted(dpa_thread), Affinity.of(affinity)
        thread.affinity, thread.eu = chosen, chosen.value

    def doca_dpa_thread_get_affinity(self, dpa_thread: Handle) -> Handle:
        affinity = Thread.of(dpa_thread).affinity
        return affinity if isinstance(affinity, Affinity) else None

    def doca_dpa_thread_set_group_affinity(self, dpa_thread: Handle, affinity: Handle) -> None:
        thread = _unstarted(dpa_thread)
        thread.affinity, thread.eu = GroupAffinity.of(affinity), None

    def doca_dpa_thread_get_group_affinity(self, dpa_thread: Handle) -> Handle:
        affinity = Thread.of(dpa_thread).affinity
        return affinity if isinstance(affinity, GroupAffinity) else None

    def doca_dpa_thread_start(self, dpa_thread: Handle) -> None:
        Thread.of(dpa_thread).start()

    def doca_dpa_thread_run(self, dpa_thread: Handle) -> None:
        Thread.of(dpa_thread).run()

    def doca_dpa_thread_stop(self, dpa_thread: Handle) -> None:
        Thread.of(dpa_thread).stop()

    def doca_dpa_thread_destroy(self, dpa_thread: Handle) -> None:
        thread = Thread.of(dpa_thread)
        thread.destroy()
        if thread.group is not None:
            del thread.group.threads[thread.rank]

    def doca_dpa_thread_get_id(self, dpa_thread: Handle) -> int:
        thread = Thread.of(dpa_thread)
        thread.require_started()
        return thread.number

    def doca_dpa_thread_group_create(self, dpa: Handle, num_threads: int) -> Handle:
        return ThreadGroup(Context.of(dpa), num_threads)

    def doca_dpa_thread_group_get_num_threads(self, tg: Handle) -> int:
        return ThreadGroup.of(tg).size

    def doca_dpa_thread_group_set_thread(self, tg: Handle, thread: Handle, rank: int) -> None:
        group, member = ThreadGroup.of(tg), _unstarted(thread)
        require_range("the rank", rank, 0, group.size - 1)
        related = member.context.base is group.context.base
        require(related, "INVALID_VALUE", f"{member} is another context's")
        group.context.require_started()
        group.require_not_started()
        require(member.group is None, "BAD_STATE", f"{member} is already in {member.group}")
        require(rank not in group.threads, "BAD_STATE", f"rank {rank} of {group} is taken")
        group.threads[rank] = member
        member.group, member.rank = group, rank

    def doca_dpa_thread_group_start(self, tg: Handle) -> None:
        group = ThreadGroup.of(tg)
        for rank in range(group.size):
            require(rank in group.threads, "BAD_STATE", f"rank {rank} of {group} has no thread")
            group.threads[rank].require_started()
        group.start()

    def doca_dpa_thread_group_stop(self, tg: Handle) -> None:
        ThreadGroup.of(tg).stop()

    def doca_dpa_thread_group_destroy(self, tg: Handle) -> None:
        group = ThreadGroup.of(tg)
        group.destroy()
        for thread in group.threads.values():
            thread.group = None

    def doca_dpa_eu_affinity_create(self, dpa: Handle) -> Handle:
        return Affinity(Context.of(dpa).engine)

    def doca_dpa_eu_affinity_set(self, affinity: Handle, eu_id: int) -> None:
        require_range("the EU id", eu_id, 0, 0xFFFF_FFFF)
        Affinity.of(affinity).value = eu_id

    def doca_dpa_eu_affinity_get(self, affinity: Handle) -> int:
        return _value_of(Affinity.of(affinity))

    def doca_dpa_eu_affinity_clear(self, affinity: Handle) -> None:
        Affinity.of(affinity).value = None

    def doca_dpa_eu_affinity_destroy(self, affinity: Handle) -> None:
        Affinity.of(affinity).destroy()

    def doca_dpa_eu_group_affinity_create(self, dpa: Handle) -> Handle:
        return GroupAffinity(Context.of(dpa).engine)

    def doca_dpa_eu_group_affinity_set(self, affinity: Handle, eu_group_id: int) -> None:
        GroupAffinity.of(affinity).value = eu_group_id

    def doca_dpa_eu_group_affinity_get(self, affinity: Handle) -> int:
        return _value_of(GroupAffinity.of(affinity))

    def doca_dpa_eu_group_affinity_clear(self, affinity: Handle) -> None:
        GroupAffinity.of(affinity).value = None

    def doca_dpa_eu_group_affinity_destroy(self, affinity: Handle) -> None:
        GroupAffinity.of(affinity).destroy()

    def doca_dpa_cap_event_channel_is_supported(self, devinfo: Handle) -> None:
        DeviceInfo.of(devinfo)

    def doca_dpa_cap_get_max_num_event_channels(self, devinfo: Handle) -> int:
        return DeviceInfo.of(devinfo).engine.profile.max_threads

    def doca_dpa_cap_get_max_num_completions_per_event_channel(self, devinfo: Handle) -> int:
        DeviceInfo.of(devinfo)
        return _CHANNEL_COMPLETIONS

    def doca_dpa_thread_set_event_channel_enabled(self, dpa_thread: Handle, enabled: int) -> None:
        thread = _unstarted(dpa_thread)
        context = thread.context
        require(context.base is context, "NOT_PERMITTED", f"{context} is an extension")
        thread.channel = deque() if enabled else None

    def doca_dpa_thread_get_event_channel_enabled(self, dpa_thread: Handle) -> int:
        return int(Thread.of(dpa_thread).channel is not None)

    def doca_dpa_thread_set_max_num_completions_per_event_channel(
        self, dpa_thread: Handle, max_completions: int
    ) -> None:
        thread = _unstarted(dpa_thread)
        require_range("the number of completions", max_completions, 1, _CHANNEL_COMPLETIONS)
        power = max_completions.bit_count() == 1
        require(power, "INVALID_VALUE", f"{max_completions} is not a power of two")
        thread.channel_size = max_completions

    def doca_dpa_thread_get_max_num_completions_per_event_channel(self, dpa_thread: Handle) -> int:
        return Thread.of(dpa_thread).channel_size
