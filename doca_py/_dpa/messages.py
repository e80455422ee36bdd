"""Comch message queues between this process and the DPA."""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar, TypeVar, overload

import doca_py as dp
from doca_py import _arguments as arguments
from doca_py._core.buffer import source_bytes
from doca_py._core.host_memory import is_struct_type
from doca_py._core.owner import Handled
from doca_py._core.resource import Stage
from doca_py._core.standard_waits import wait_on_loop
from doca_py._dpa.queues import MAX_QUEUE_SIZE, Completion
from doca_py._dpa.thread import Thread
from doca_py._driver.interface import Handle
from doca_py._driver.interrupts import InterruptsHeld
from doca_py._errors import ArgumentTypeError, ArgumentValueError, DocaError
from doca_py._program.types.structs import Struct, from_bytes, sizeof

S = TypeVar("S", bound=Struct)

Condition = Callable[[], bool]

_STOP_TIMEOUT = 2.0


def _checked_length(context: dp.Context, max_message: int) -> int:
    driver = context._driver
    with context._calling():
        devinfo = driver.doca_dev_as_devinfo(context._dev)
        longest = driver.doca_comch_consumer_cap_get_max_imm_data_len(devinfo)
    return arguments.integer(max_message, "max_message", 1, longest)


def _as_struct(kind: type[S], message: bytes) -> S:
    value = from_bytes(kind, message)
    if sizeof(value) < len(message):
        raise ArgumentValueError(
            f"the message has {len(message)} bytes, and {kind.__name__} takes only "
            f"{sizeof(value)}; receive() gives it as bytes"
        )
    return value


class MessageCompletion(Handled):
    """Where the messages of a `QueueToDpa` arrive. They wake its thread, which reads them here."""

    _c_type = "doca_dpa_dev_comch_consumer_completion_t"
    _stage = Stage.COMPLETION

    def __init__(self, context: dp.Context, size: int, thread: Thread, max_message: int) -> None:
        super().__init__(context)
        size = arguments.integer(size, "the size of a message completion", 1, MAX_QUEUE_SIZE)
        self._max_message = _checked_length(context, max_message)
        driver = self._driver
        with self._creating(context, self._sibling(thread, Thread, "thread")):
            raw = self._raw = driver.doca_comch_consumer_completion_create()
            self._own(raw, "doca_comch_consumer_completion_destroy")
            driver.doca_comch_consumer_completion_set_max_num_recv(raw, size)
            driver.doca_comch_consumer_completion_set_imm_data_len(raw, self._max_message)
            driver.doca_comch_consumer_completion_set_dpa_thread(raw, thread._raw)
            driver.doca_comch_consumer_completion_start(raw)
            self._own(raw, "doca_comch_consumer_completion_stop")
            self._handle = driver.doca_comch_consumer_completion_get_dpa_handle(raw)


class _Queue(Handled):
    """A queue with one end on each side, and the progress engine of the end that is here.

    The engine has a lock of its own, so that messages pass while an RPC holds the context's.
    """

    _stage = Stage.QUEUE
    _dpa_role: ClassVar[str]

    def __init__(self, context: dp.Context, size: int, max_message: int) -> None:
        super().__init__(context)
        self._context = context
        self._size = arguments.integer(size, "the size of a message queue", 1, MAX_QUEUE_SIZE)
        self._max_message = _checked_length(context, max_message)
        self._engine_lock = threading.Lock()
        self._held: dict[Handle, None] = {}
        """The tasks that are not in flight."""

    @property
    def max_message(self) -> int:
        """The most bytes that a message may have."""
        return self._max_message

    @property
    def producer_id(self) -> int:
        """The producer's id, which a kernel can read from each message that it gets."""
        self._check_open()
        return self._producer_id

    @property
    def consumer_id(self) -> int:
        """The consumer's id, which a kernel passes with each message that it posts."""
        self._check_open()
        return self._consumer_id

    def _create_ends(self) -> tuple[Handle, Handle]:
        driver, context = self._driver, self._context
        self._engine = self._own(driver.doca_pe_create(), "doca_pe_destroy")
        raw = self._raw = driver.doca_comch_msgq_create(context._dev)
        self._own(raw, "doca_comch_msgq_destroy")
        driver.doca_comch_msgq_set_max_num_consumers(raw, 1)
        driver.doca_comch_msgq_set_max_num_producers(raw, 1)
        getattr(driver, f"doca_comch_msgq_set_dpa_{self._dpa_role}")(raw, context._raw)
        driver.doca_comch_msgq_start(raw)
        self._own(raw, "doca_comch_msgq_stop")
        consumer = driver.doca_comch_msgq_consumer_create(raw)
        self._own(consumer, "doca_comch_consumer_destroy")
        driver.doca_comch_consumer_set_imm_data_len(consumer, self._max_message)
        producer = driver.doca_comch_msgq_producer_create(raw)
        self._own(producer, "doca_comch_producer_destroy")
        return consumer, producer

    def _start_ends(self, consumer: Handle, producer: Handle) -> None:
        driver = self._driver
        in_order = [
            driver.doca_comch_consumer_as_ctx(consumer),
            driver.doca_comch_producer_as_ctx(producer),
        ]
        on_dpa, self._core = in_order if self._dpa_role == "consumer" else in_order[::-1]
        driver.doca_ctx_set_datapath_on_dpa(on_dpa, self._context._raw)
        driver.doca_pe_connect_ctx(self._engine, self._core)
        # As in NVIDIA's code, the consumer starts first, and the end that is here stops first.
        self._undo += [partial(self._stop, on_dpa), self._stop_here]
        for core in in_order:
            driver.doca_ctx_start(core)
        self._consumer_id: int = driver.doca_comch_consumer_get_id(consumer)
        self._producer_id: int = driver.doca_comch_producer_get_id(producer)

    def _progress(self) -> None:
        while self._driver.doca_pe_progress(self._engine):
            pass

    def _attempt(self, step: Condition) -> bool:
        """Take a step that does not block. It fails while another thread has the engine."""
        with InterruptsHeld():
            if not self._engine_lock.acquire(False):
                return False
            try:
                self._check_usable()
                return step()
            except DocaError as error:
                self._raise_explained(error)
            finally:
                self._engine_lock.release()

    def _condition(self, step: Condition) -> Condition:
        def done() -> bool:
            if self._attempt(step):
                return True
            # What the device did before it died still counts.
            if self._owner._is_dead() and self._attempt(step):
                return True
            self._check_alive()
            return False

        return done

    def _is_in(self, core: Handle, state: str) -> bool:
        driver = self._driver
        return driver.doca_ctx_get_state(core) == driver.constant(f"DOCA_CTX_STATE_{state}")

    def _stop(self, core: Handle) -> None:
        try:
            if self._is_in(core, "RUNNING"):
                self._driver.doca_ctx_stop(core)
        except DocaError as error:
            if error.name != "DOCA_ERROR_IN_PROGRESS":
                raise

    def _stop_here(self) -> None:
        """The end is idle only once each task has come back, and has been freed."""

        def is_idle() -> bool:
            with self._engine_lock:
                if not self._is_in(self._core, "IDLE"):
                    self._progress()
                    self._free_held()
                return self._is_in(self._core, "IDLE")

        with self._engine_lock:
            self._free_held()
            self._stop(self._core)
        if not is_idle():  # A wait may raise a finding, which would cut the closing short.
            self._runtime.wait(is_idle, "the tasks of a message queue to end", _STOP_TIMEOUT)

    def _free_held(self) -> None:
        for task in list(self._held):
            self._driver.doca_task_free(task)
            del self._held[task]

    def _status(self, task: Handle) -> DocaError | None:
        try:
            self._driver.doca_task_get_status(task)
        except DocaError as error:
            return error
        return None


class QueueToDpa(_Queue):
    """Carries messages to the DPA. As an argument or a field it stands for the DPA's consumer."""

    _c_type = "doca_dpa_dev_comch_consumer_t"
    _dpa_role = "consumer"

    def __init__(
        self, context: dp.Context, size: int, completion: MessageCompletion, max_message: int
    ) -> None:
        super().__init__(context, size, max_message)
        self._sibling(completion, MessageCompletion, "completion")
        if self._max_message > completion._max_message:
            raise ArgumentValueError(
                f"max_message is {self._max_message}, and that of the completion is only "
                f"{completion._max_message}"
            )
        self._outcome: list[DocaError | None] = []
        """That of the message in flight, once it has one."""
        driver = self._driver
        with self._creating(context, completion), context._device._lock:
            # DOCA 2.10 takes no other value of max_num_consumers than its default of 1.
            if len(completion._dependents) > 1:
                raise ArgumentValueError(
                    "this message completion serves another queue; make one for each queue, "
                    "which may all wake the same thread"
                )
            consumer, producer = self._create_ends()
            driver.doca_comch_consumer_set_completion(consumer, completion._raw, 0)
            driver.doca_comch_consumer_set_dev_max_num_recv(consumer, self._size)
            ended = partial(self._ended, failed=False), partial(self._ended, failed=True)
            driver.doca_comch_producer_task_send_set_conf(producer, *ended, 1)
            self._start_ends(consumer, producer)
            self._handle = driver.doca_comch_consumer_get_dpa_handle(consumer)
            self._send = driver.doca_comch_producer_task_send_alloc_init(
                producer, None, b"\0", self._consumer_id
            )
            self._task = driver.doca_comch_producer_task_send_as_task(self._send)
            self._held[self._task] = None

    def send(self, data: Any, *, timeout: float | None = None) -> None:
        """Send bytes, an array or a struct, and return once the message has arrived.

        `timeout` limits the wait for a credit. If that expires, nothing has been sent.
        """
        for done, what, limit in self._steps(data, timeout):
            self._runtime.wait(done, what, limit)

    async def send_async(self, data: Any, *, timeout: float | None = None) -> None:
        """As `send`, while other tasks run. A cancelled message may or may not have been sent."""
        for done, what, limit in self._steps(data, timeout):
            await wait_on_loop(self._runtime, done, what, limit)

    def _steps(self, data: Any, timeout: float | None) -> list[tuple[Condition, str, float]]:
        limit, message = self._limit(timeout), source_bytes(data)
        if not 0 < message.nbytes <= self._max_message:
            raise ArgumentValueError(
                f"the message has {message.nbytes:,} bytes, and this queue takes from 1 to "
                f"{self._max_message} (max_message)"
            )
        self._check_alive()
        outcome: list[DocaError | None] = []

        def has_arrived() -> bool:
            if not outcome:
                self._progress()
            if outcome and outcome[0] is not None:
                raise outcome[0]
            return bool(outcome)

        submit = partial(self._submit, bytes(message), outcome)
        return [
            (self._condition(submit), "a credit to send a message with", limit),
            (
                self._condition(has_arrived),
                "a message to arrive",
                max(limit, self._runtime.timeout),
            ),
        ]

    def _submit(self, message: bytes, outcome: list[DocaError | None]) -> bool:
        driver = self._driver
        if not self._held:
            self._progress()
            if not self._held:
                return False
        driver.doca_comch_producer_task_send_set_imm_data(self._send, message)
        try:
            driver.doca_task_submit(self._task)
        except DocaError as error:
            if error.name != "DOCA_ERROR_AGAIN":
                raise
            self._progress()
            return False
        self._held.clear()
        self._outcome = outcome
        return True

    def _ended(self, send: Handle, task_data: int, ctx_data: int, *, failed: bool) -> None:
        self._held[self._task] = None
        self._outcome.append(self._status(self._task) if failed else None)


class QueueFromDpa(_Queue):
    """Carries messages from the DPA. As an argument or a field it stands for the DPA's producer."""

    _c_type = "doca_dpa_dev_comch_producer_t"
    _dpa_role = "producer"

    def __init__(
        self, context: dp.Context, size: int, completion: Completion, max_message: int
    ) -> None:
        super().__init__(context, size, max_message)
        self._sibling(completion, Completion, "completion")
        self._arrived: deque[tuple[Handle, bytes | DocaError]] = deque()
        driver = self._driver
        with self._creating(context, completion), context._device._lock:
            consumer, producer = self._create_ends()
            ended = partial(self._ended, failed=False), partial(self._ended, failed=True)
            driver.doca_comch_consumer_task_post_recv_set_conf(consumer, *ended, self._size)
            driver.doca_comch_producer_set_dev_max_num_send(producer, self._size)
            driver.doca_comch_producer_dpa_completion_attach(producer, completion._raw)
            self._start_ends(consumer, producer)
            self._handle = driver.doca_comch_producer_get_dpa_handle(producer)
            for _ in range(self._size):
                receive = driver.doca_comch_consumer_task_post_recv_alloc_init(consumer, None)
                task = driver.doca_comch_consumer_task_post_recv_as_task(receive)
                self._held[task] = None
                self._post(task)

    @overload
    def receive(self, type: None = None, *, timeout: float | None = None) -> bytes: ...
    @overload
    def receive(self, type: type[S], *, timeout: float | None = None) -> S: ...
    def receive(self, type: Any = None, *, timeout: float | None = None) -> Any:
        """The next message, as bytes or as a struct of that type.

        Only now can the DPA send another in its place. After an error the message is still there.
        """
        limit, taken = self._limit(timeout), list[Any]()
        take = self._taker(type, taken)
        while not taken:
            self._runtime.wait(self._condition(self._has_message), "a message", limit)
            self._attempt(take)
        return taken[0]

    @overload
    async def receive_async(self, type: None = None, *, timeout: float | None = None) -> bytes: ...
    @overload
    async def receive_async(self, type: type[S], *, timeout: float | None = None) -> S: ...
    async def receive_async(self, type: Any = None, *, timeout: float | None = None) -> Any:
        """As `receive`, while other tasks run. Cancelling it loses no message."""
        limit, taken = self._limit(timeout), list[Any]()
        take = self._taker(type, taken)
        while not taken:
            done = self._condition(self._has_message)
            await wait_on_loop(self._runtime, done, "a message", limit)
            self._attempt(take)
        return taken[0]

    def _has_message(self) -> bool:
        if not self._arrived:
            self._progress()
        return bool(self._arrived)

    def _taker(self, kind: Any, taken: list[Any]) -> Condition:
        """The message is taken after the wait, which may still raise a finding as it ends."""
        if kind is not None and not is_struct_type(kind):
            raise ArgumentTypeError(
                f"receive takes a struct type, or a timeout as timeout=, and not {kind!r:.60}"
            )

        def take() -> bool:
            if not self._arrived:
                return False  # another thread was first
            task, message = self._arrived[0]
            if isinstance(message, DocaError):
                self._arrived.popleft()
                self._post(task)
                raise message
            value = message if kind is None else _as_struct(kind, message)
            self._post(task)
            self._arrived.popleft()
            taken.append(value)
            return True

        return take

    def _post(self, task: Handle) -> None:
        self._driver.doca_task_submit(task)
        del self._held[task]

    def _ended(self, receive: Handle, task_data: int, ctx_data: int, *, failed: bool) -> None:
        driver = self._driver
        task = driver.doca_comch_consumer_task_post_recv_as_task(receive)
        self._held[task] = None
        if not self._closed:
            error = self._status(task) if failed else None
            data = error or driver.doca_comch_consumer_task_post_recv_get_imm_data(receive)
            self._arrived.append((task, data))
