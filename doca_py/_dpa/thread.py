"""DPA threads, their groups, and the notifications that wake them."""

from __future__ import annotations

from typing import Any

import doca_py as dp
from doca_py import _arguments as arguments
from doca_py._core.owner import Child, Handled, device_integer
from doca_py._core.resource import Stage
from doca_py._errors import ArgumentTypeError, ArgumentValueError, StateError

MAX_GROUP_SIZE = 65536


class Thread(Child):
    """A kernel that runs from the top each time a completion or a notification wakes it."""

    _stage = Stage.THREAD

    def __init__(
        self,
        context: dp.Context,
        name: str,
        arg: Any,
        local_storage: Any,
        eu: int | None,
        group: ThreadGroup | None,
        rank: int | None,
    ) -> None:
        super().__init__(context)
        self._context = context
        self._name = name
        self._notification: Notification | None = None
        self._running = False
        function, value = context._entry_point(name, arg, "thread()")
        storage = None if local_storage is None else device_integer(local_storage, "local_storage")
        eu = None if eu is None else arguments.integer(eu, "eu", 0, arguments.UINT32_MAX)
        if group is None and rank is not None:
            raise ArgumentTypeError("rank= is a place in a group, so it needs group=")
        self._group = None if group is None else self._sibling(group, ThreadGroup, "group")
        driver = self._driver
        with self._creating(context):
            if self._group:
                rank = self._group._free_rank(rank)
            affinity = None if eu is None else self._affinity(eu)
            raw = self._raw = driver.doca_dpa_thread_create(context._raw)
            self._own(raw, "doca_dpa_thread_destroy")
            driver.doca_dpa_thread_set_func_arg(raw, function, value)
            if storage is not None:
                driver.doca_dpa_thread_set_local_storage(raw, storage)
            if affinity is not None:
                driver.doca_dpa_thread_set_affinity(raw, affinity)
            if self._group and rank is not None:
                self._group._enrol(self, rank)
            driver.doca_dpa_thread_start(raw)
            if self._group:
                self._group._start_if_full()

    @property
    def name(self) -> str:
        """The name of its kernel."""
        return self._name

    def run(self) -> None:
        """Make the thread runnable. Nothing runs until a completion or a notification arrives."""
        with self._calling():
            self._check_alive()
            if self._group:
                self._group._check_full()
            if not self._running:
                self._attach_notification()
                self._driver.doca_dpa_thread_run(self._raw)
                self._running = True

    def notify(self, *, timeout: float | None = None) -> None:
        """Wake the thread. Only device code can, so this costs an RPC."""
        self._check_open()
        context = self._context
        context._require_bundled_kernels("notify()")
        # A thread that runs keeps the notification that it has.
        if not self._running:
            with self._calling():
                self._attach_notification()
        context.rpc("doca_py_notify", context, self._notification, timeout=timeout)

    def _summary(self) -> str:
        return self._name

    def _affinity(self, eu: int) -> Any:
        affinity = self._driver.doca_dpa_eu_affinity_create(self._context._raw)
        self._own(affinity, "doca_dpa_eu_affinity_destroy")
        self._driver.doca_dpa_eu_affinity_set(affinity, eu)
        return affinity

    def _attach_notification(self) -> Notification:
        """Call it within `_calling`."""
        if self._notification is None or (self._notification.closed and not self._running):
            self._notification = Notification(self)
        return self._notification

    def _quiesce(self, problems: list[str]) -> bool:
        if not super()._quiesce(problems):
            return False
        if not self._running:
            return True
        self._running = not self._runtime.halt(self._raw, lambda: True)
        return not self._running


class Notification(Handled):
    """A thread's notification completion: what `doca_dpa_dev_thread_notify` takes to wake it."""

    _c_type = "doca_dpa_dev_notification_completion_t"
    _stage = Stage.COMPLETION

    def __init__(self, thread: Thread) -> None:
        context = thread._context
        super().__init__(context)
        driver = self._driver
        with self._creating(context, thread):
            raw = driver.doca_dpa_notification_completion_create(context._raw, thread._raw)
            self._raw = self._own(raw, "doca_dpa_notification_completion_destroy")
            driver.doca_dpa_notification_completion_start(raw)
            self._handle = driver.doca_dpa_notification_completion_get_dpa_handle(raw)


class ThreadGroup(Child):
    """Gives its threads a rank and a count, as a launch has. It starts once all ranks are taken."""

    _stage = Stage.GROUP

    def __init__(self, context: dp.Context, size: int) -> None:
        super().__init__(context)
        self._size = arguments.integer(size, "the size of a thread group", 1, MAX_GROUP_SIZE)
        self._vacant: dict[int, None] = dict.fromkeys(range(self._size))
        with self._creating(context):
            raw = self._driver.doca_dpa_thread_group_create(context._raw, self._size)
            self._raw = self._own(raw, "doca_dpa_thread_group_destroy")

    @property
    def size(self) -> int:
        """The number of ranks."""
        return self._size

    def _summary(self) -> str:
        return f"with {self._size - len(self._vacant)} of {self._size} ranks taken"

    def _free_rank(self, rank: int | None) -> int:
        self._check_open()
        if not self._vacant:
            raise ArgumentValueError(f"all {self._size} ranks of the group are taken")
        if rank is None:
            return next(iter(self._vacant))
        rank = arguments.integer(rank, "rank", 0, self._size - 1)
        if rank not in self._vacant:
            raise ArgumentValueError(f"rank {rank} of the group is taken")
        return rank

    def _enrol(self, thread: Thread, rank: int) -> None:
        self._driver.doca_dpa_thread_group_set_thread(self._raw, thread._raw, rank)
        del self._vacant[rank]
        self._depend_on(thread)

    def _start_if_full(self) -> None:
        if not self._vacant:
            self._driver.doca_dpa_thread_group_start(self._raw)

    def _check_full(self) -> None:
        self._check_open()
        if self._vacant:
            raise StateError(
                f"the thread's group has no thread at rank {next(iter(self._vacant))}; "
                f"make all {self._size} threads before running one"
            )
