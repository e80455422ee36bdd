"""FlexIO command queues."""

from __future__ import annotations

from collections import deque
from typing import NamedTuple

from doca_py._driver.constants import CONSTANTS
from doca_py._driver.interface import Attributes, Handle
from doca_py._fake.abi.host_calls import HostCalls
from doca_py._fake.abi.objects import HostObject
from doca_py._fake.abi.status import given, require, require_range
from doca_py._fake.cpu.memory.order import SyncPoint
from doca_py._fake.flexio.event_handler import FlexioThread, entry_point
from doca_py._fake.flexio.process import FlexioProcess
from doca_py._fake.hw.activation import Activation
from doca_py._fake.hw.function import Function
from doca_py._fake.hw.thread import Thread

_RUNNING = CONSTANTS["FLEXIO_CMDQ_STATE_RUNNING"]
_INT_MAX = 2**31 - 1


class _Task(NamedTuple):
    function: Function
    argument: int
    added: SyncPoint


class Worker(FlexioThread):
    """Runs the tasks of its batch one after another."""

    kind = "worker"

    def __init__(self, queue: CommandQueue) -> None:
        super().__init__(queue.owner)
        self.origin = queue.origin
        self._queue = queue
        self.batch: deque[_Task] = deque()
        self._thread: Thread | None = None

    def __str__(self) -> str:
        return f"worker {self.thread_id} of {self._queue}"

    def run_next(self) -> None:
        task = self.batch.popleft()
        if (thread := self._thread) is None:
            thread = self._thread = Thread(self.owner.process, self, "task", task.function)
            thread.on_end = self._ended
            thread.run()
        thread.function, thread.argument = task.function, task.argument
        thread.wake(task.added)

    def halt(self) -> None:
        if self._thread is not None:
            self._thread.halt()

    def _ended(self, activation: Activation) -> None:
        activation.release(self.card.host.visible)
        self._queue.finished += 1
        if self.batch:
            self.run_next()
        else:
            self._queue.take_back(self)


class CommandQueue(HostObject):
    kind = "command queue"

    def __init__(self, owner: FlexioProcess, workers: int, batch_size: int, running: bool) -> None:
        owner.add_threads(workers)
        super().__init__(owner.card, owner)
        self.owner = owner
        self.started = running
        self.added = self.finished = 0
        self._batch_size = batch_size
        self._halted = False
        self._tasks: deque[_Task] = deque()
        self._workers = [Worker(self) for _ in range(workers)]
        self._idle = deque(self._workers)
        owner.process.parts[self] = None

    def add(self, function: Function, argument: int) -> None:
        task = _Task(function, argument, SyncPoint())
        self.card.host.release(task.added)
        self._tasks.append(task)
        self.added += 1
        self.hand_out()

    def take_back(self, worker: Worker) -> None:
        self._idle.append(worker)
        self.hand_out()
        if self.finished == self.added:
            self.card.wrote_for_host()

    def hand_out(self) -> None:
        while self.started and self._tasks and self._idle and not self._halted:
            worker = self._idle.popleft()
            for _ in range(min(self._batch_size, len(self._tasks))):
                worker.batch.append(self._tasks.popleft())
            worker.run_next()

    def halt(self) -> None:
        self._halted = True
        for worker in self._workers:
            worker.halt()

    def describe(self) -> list[str]:
        state = "stopped" if self._halted else "running" if self.started else "paused"
        busy = len(self._workers) - len(self._idle)
        progress = f"{self.finished} of {self.added} tasks done"
        return [f"{self}: {state}; {progress}; {busy} of {len(self._workers)} workers busy"]

    def wait_failed(self) -> None:
        if self._tasks and not (self.started or self._halted):
            function = self._tasks[0].function
            message = f"the task '{function.name}' waits in {self}, which was never started"
            details = [f"{self} was created at {self.origin}"]
            self.card.reporter.warn("flexio-queue-paused", message, function.entry(), details)

    def destroy(self, status: str = "IN_USE") -> None:
        self.halt()
        for worker in self._workers:
            worker.destroy()
        super().destroy(status)
        self.owner.process.add_threads(-len(self._workers))
        del self.owner.process.parts[self]
        self._workers.clear()
        self._idle.clear()


class QueueCalls(HostCalls):
    flexio_cmdq_destroy = CommandQueue.method("destroy")

    def flexio_cmdq_create(self, owner: FlexioProcess, fattr: Attributes | None) -> Handle:
        attributes = given(fattr)
        workers, batch_size = attributes.get("workers", 0), attributes.get("batch_size", 0)
        state = attributes.get("state", 0)
        require_range("workers", workers, 1, _INT_MAX)
        require_range("batch_size", batch_size, 1, _INT_MAX)
        require(state in (0, _RUNNING), "INVALID_VALUE", f"{state} is not a state")
        return CommandQueue(owner, workers, batch_size, state == _RUNNING)

    def flexio_cmdq_task_add(self, queue: CommandQueue, host_func: Handle, arg: int) -> None:
        queue.add(entry_point(queue.owner, host_func), arg)

    def flexio_cmdq_state_running(self, queue: CommandQueue) -> None:
        queue.owner.working()
        queue.started = True
        queue.hand_out()

    def flexio_cmdq_is_empty(self, queue: CommandQueue) -> int:
        return int(queue.finished == queue.added)
