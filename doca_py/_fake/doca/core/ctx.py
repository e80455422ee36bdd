"""`doca_ctx`, the life cycle that DOCA's libraries share, and the tasks that run in one."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from doca_py._driver.constants import CONSTANTS
from doca_py._driver.interface import Handle
from doca_py._fake.abi.host_calls import HostCalls, unlocked
from doca_py._fake.abi.objects import HostObject, Idle
from doca_py._fake.abi.status import StatusError, require, require_range
from doca_py._fake.doca.core.devices import Device
from doca_py._fake.doca.core.dpa import Context, Member
from doca_py._fake.doca.core.pe import Callback, ProgressEngine
from doca_py._fake.hw.resource import Part
from doca_py._fake.sim.lock import atomically

IDLE, RUNNING, STOPPING = (
    CONSTANTS[f"DOCA_CTX_STATE_{s}"] for s in ("IDLE", "RUNNING", "STOPPING")
)

_FLUSH = CONSTANTS["DOCA_TASK_SUBMIT_FLAG_FLUSH"]
_OPTIMIZE_REPORTS = CONSTANTS["DOCA_TASK_SUBMIT_FLAG_OPTIMIZE_REPORTS"]

TaskCallback = Callable[[Handle, int, int], object]


class TaskPool(NamedTuple):
    """What a library's `set_conf` call gives for one type of task."""

    on_success: TaskCallback
    on_error: TaskCallback
    size: int


class Ctx(Member):
    """A library's object, which is also its own `doca_ctx`.

    Its data path is on the DPA once it has a `context`, and else on the CPU with a progress engine.
    A subclass overrides `on_start`, `on_stopping` and `on_stop`.
    """

    kind = "DOCA context"
    pool_sizes = 0, 0xFFFF_FFFF
    """The least and the most that `set_conf` takes."""

    def __init__(self, device: Device, *parents: HostObject) -> None:
        HostObject.__init__(self, device.card, device, *parents)
        self.device = device
        self.on_dpa = False
        self.engine: ProgressEngine | None = None
        self.state = IDLE
        self.user_data = 0
        self.on_state: Callable[[int, Handle, int, int], object] | None = None
        self.tasks: dict[Task, None] = {}
        """Those that are allocated. It is idle only once all are freed."""
        self.pools: dict[type[Task], TaskPool] = {}
        self.allocated: Counter[type[Task]] = Counter()
        self.unflushed: list[Task] = []
        self.unreported: list[Task] = []
        """Finished tasks whose callbacks wait for that of a later one."""
        self._callbacks: list[Callback] = []

    def on_start(self) -> None:
        """Check the settings, and make what it needs. It may raise StatusError."""

    def is_at_rest(self) -> bool:
        """While this is False, a stop first lets the device run for a moment, as a card would."""
        return True

    def on_stopping(self) -> None:
        """It takes no more work. The tasks that are still running fail after this."""

    def on_stop(self) -> None:
        """Undo `on_start`. It has been halted, and no task is left."""

    def start(self, *parts: Part) -> None:
        self.require_not_started()
        connected = self.on_dpa or self.engine is not None
        require(connected, "NOT_CONNECTED", f"{self} has no progress engine, and is not on the DPA")
        self.on_start()
        if self.on_dpa:
            super().start(*parts)
        self.started = True
        self._enter(RUNNING)

    def stop(self) -> None:
        self.require_started()
        if self.state == RUNNING:
            self._fail_tasks()
        if self.tasks:
            self._enter(STOPPING)
            raise StatusError("IN_PROGRESS", f"{self} is idle once all its tasks are freed")
        if self.on_dpa:
            super().stop()
        else:
            self.halt()
        self.started = False
        self.on_stop()
        self._enter(IDLE)

    @classmethod
    def set_conf(cls, kind: type[Task]) -> Callable[..., None]:
        """The host call that gives the callbacks and the number of one type of task."""

        def configure(driver: object, handle: Handle, done: Any, failed: Any, size: int) -> None:
            cls.idle(handle)
            require_range("the number of tasks", size, *handle.pool_sizes)
            require(None not in (done, failed), "INVALID_VALUE", "a callback is NULL")
            handle.pools[kind] = TaskPool(done, failed, size)

        return configure

    def flush(self) -> None:
        """Hand the submitted tasks to the card."""
        batch, self.unflushed = self.unflushed, []
        for task in batch:
            task.begin()

    def report(self) -> None:
        """Hand the finished tasks to the progress engine."""
        batch, self.unreported = self.unreported, []
        for task in batch:
            task.engine.post(task.retire)

    def call_back_after(self, change: Callable[[], object]) -> None:
        """Make a change under the lock, and then call back if it has changed the state."""
        try:
            atomically(change)
        finally:
            callbacks, self._callbacks = self._callbacks, []
            for callback in callbacks:
                callback()

    def _fail_tasks(self) -> None:
        self.report()
        self.on_stopping()
        self.unflushed.clear()
        for task in self.tasks:
            if task.is_running:
                task.cancel()
                # No source gives the status of such a task.
                task.finish(StatusError("IO_FAILED", f"{self} was stopped"))

    def _enter(self, state: int) -> None:
        previous, self.state = self.state, state
        if self.on_state is not None and previous != state:
            self._callbacks.append(partial(self.on_state, self.user_data, self, previous, state))


class Task(HostObject):
    """A library's task, which is also its own `doca_task`. A subclass overrides `begin`."""

    kind = "task"

    def __init__(self, ctx: Ctx, user_data: int = 0) -> None:
        if (pool := ctx.pools.get(type(self))) is None:
            raise StatusError("BAD_STATE", f"{ctx} was not configured for {self.kind}s")
        require(not ctx.on_dpa, "BAD_STATE", f"the data path of {ctx} is on the DPA")
        require(ctx.state == RUNNING, "BAD_STATE", f"{ctx} is not running")
        if ctx.engine is None:
            raise StatusError("BAD_STATE", f"{ctx} has no progress engine")
        has_room = ctx.allocated[type(self)] < pool.size
        require(has_room, "NO_MEMORY", f"all {pool.size} {self.kind}s of {ctx} are allocated")
        super().__init__(ctx.card)
        self.ctx = ctx
        self.user_data = user_data
        self.error: StatusError | None = None
        self.is_running = False
        self.in_flight = False
        """From its submission until its callback."""
        self.engine, self._pool = ctx.engine, pool
        self._is_deferred = False
        ctx.tasks[self] = None
        ctx.allocated[type(self)] += 1

    def prepare(self) -> None:
        """Check a submission, and take what it needs. It may raise StatusError."""

    def begin(self) -> None:
        """Start the work, which calls `finish` now or later."""
        raise NotImplementedError

    def cancel(self) -> None:
        """Withdraw what `prepare` and `begin` have done, without finishing."""

    def submit(self, flags: int = _FLUSH) -> None:
        if self.ctx.state != RUNNING:
            raise StatusError("BAD_STATE", f"{self.ctx} is not running")
        if self.in_flight:
            raise StatusError("BAD_STATE", f"{self} has been submitted, and has not ended")
        self.prepare()
        self.error, self.is_running, self.in_flight = None, True, True
        self._is_deferred = bool(flags & _OPTIMIZE_REPORTS)
        self.engine.in_flight += 1
        self.ctx.unflushed.append(self)
        if flags & _FLUSH:
            self.ctx.flush()

    def finish(self, error: StatusError | None = None) -> None:
        self.error, self.is_running = error, False
        self.ctx.unreported.append(self)
        if error or not self._is_deferred:
            self.ctx.report()

    def free(self) -> None:
        require(not self.in_flight, "BAD_STATE", f"{self} is freed while it is in flight")
        self.alive = False
        del self.ctx.tasks[self]
        self.ctx.allocated[type(self)] -= 1
        if self.ctx.state == STOPPING and not self.ctx.tasks:
            self.ctx.stop()

    def retire(self) -> Callback:
        """End its flight, and give the callback that tells the program so."""
        self.in_flight = False
        self.engine.in_flight -= 1
        callback = self._pool.on_error if self.error else self._pool.on_success
        return partial(callback, self, self.user_data, self.ctx.user_data)


class CtxCalls(HostCalls):
    doca_ctx_get_state = Ctx.getter("state")
    doca_ctx_set_user_data = Ctx.setter("user_data")
    doca_ctx_get_user_data = Ctx.getter("user_data")
    doca_ctx_set_state_changed_cb = Ctx.setter("on_state")
    doca_task_submit = Task.method("submit")
    doca_task_try_submit = Task.method("submit")
    doca_task_get_ctx = Task.getter("ctx")
    doca_task_get_user_data = Task.getter("user_data")
    doca_task_set_user_data = Task.setter("user_data")
    doca_task_submit_ex = Task.method("submit")

    @unlocked
    def doca_ctx_start(self, ctx: Ctx) -> None:
        ctx.call_back_after(ctx.start)

    @unlocked
    def doca_ctx_stop(self, ctx: Ctx) -> None:
        self._runtime.let_finish(ctx.is_at_rest)
        ctx.call_back_after(ctx.stop)

    def doca_ctx_set_datapath_on_dpa(self, ctx: Idle[Ctx], context: Context) -> None:
        context.require_on(ctx.device.info.function)
        ctx.context = ctx.attach(context, ctx.context if ctx.on_dpa else None)
        ctx.on_dpa = True

    def doca_pe_connect_ctx(self, engine: ProgressEngine, ctx: Idle[Ctx]) -> None:
        require(ctx.engine is None, "BAD_STATE", f"{ctx} already has a progress engine")
        ctx.engine = engine
        ctx.depend_on(engine)

    def doca_ctx_get_num_inflight_tasks(self, ctx: Ctx) -> int:
        return sum(task.in_flight for task in ctx.tasks)

    def doca_ctx_flush_tasks(self, ctx: Ctx) -> None:
        ctx.require_started()
        ctx.flush()

    @unlocked
    def doca_task_free(self, task: Task) -> None:
        task.ctx.call_back_after(task.free)

    def doca_task_get_status(self, task: Task) -> None:
        if task.error is not None:
            raise StatusError(task.error.status, task.error.detail)
