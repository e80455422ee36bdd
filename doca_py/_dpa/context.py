"""A DOCA DPA context: one program on the DPA, and the factory of its objects."""

from __future__ import annotations

import logging
from typing import Any, Literal

import doca_py as dp
from doca_py import _arguments as arguments
from doca_py._core import discovery
from doca_py._core.discovery import Limits, read_limits
from doca_py._core.owner import HasHandle, Owner
from doca_py._core.resource import Resource, Stage
from doca_py._dpa.event_watcher import EventWatcher
from doca_py._dpa.launch import Launcher
from doca_py._dpa.sync_event import Publisher, Subscriber, SyncEvent, Update
from doca_py._driver.devices import listing
from doca_py._driver.interface import Handle
from doca_py._errors import ArgumentTypeError, ArgumentValueError, DocaError
from doca_py._runtime.interface import DEVICE_LOGGER, LoadedProgram

_LOG_LEVELS = "DEBUG", "INFO", "WARNING", "ERROR", "DISABLE"


class Context(Owner, HasHandle):
    """A program on the DPA. The objects that it makes are already attached and started.

    As an argument it stands for its handle, which `doca_dpa_dev_device_set` takes.
    """

    _c_type = "doca_dpa_dev_t"
    _limits: Limits

    def __init__(
        self, device: dp.Device, loaded: LoadedProgram, base: Context | None = None
    ) -> None:
        super().__init__(device, loaded, base)
        self._dev: Handle = device._raw
        self._watcher: EventWatcher = base._watcher if base else EventWatcher(self._runtime)
        self._launcher = Launcher(self)

    @classmethod
    def _start(cls, device: dp.Device, loaded: LoadedProgram, log_level: int | None) -> Context:
        context = cls(device, loaded)
        driver = context._driver
        level = driver.constant(f"DOCA_DPA_DEV_LOG_LEVEL_{_log_level_name(log_level)}")
        with context._creating(device):
            log, trace = context._open_log("log"), context._open_log("trace")
            raw = context._raw = driver.doca_dpa_create(context._dev)
            context._own(raw, "doca_dpa_destroy")
            driver.doca_dpa_set_app(raw, loaded.app)
            driver.doca_dpa_set_log_level(raw, level)
            driver.doca_dpa_log_file_set_path(raw, log)
            driver.doca_dpa_trace_file_set_path(raw, trace)
            driver.doca_dpa_start(raw)
            context._handle = driver.doca_dpa_get_dpa_handle(raw)
            context._limits = read_limits(driver, raw)
        return context

    @property
    def limits(self) -> Limits:
        """The number of execution units, and the limits on launches."""
        return self._limits

    def rpc(self, name: str, /, *args: Any, timeout: float | None = None) -> int:
        """Run an `__dpa_rpc__` kernel, and return its result.

        If `timeout` expires, the kernel may still be running, so the context cannot be used again.
        """
        signature, function = self._kernel(name, "rpc", "rpc()")
        values, base = signature.check(args), self._base

        def call() -> int:
            try:
                base._in_rpc = True
                return self._driver.doca_dpa_rpc(self._raw, function, *values)
            finally:
                base._in_rpc = False

        return self._blocking(call, f"the RPC {name}", timeout)

    def launch(
        self,
        name: str,
        /,
        *args: Any,
        threads: int = 1,
        wait: tuple[SyncEvent, int] | None = None,
        signal: tuple[SyncEvent, int] | None = None,
        signal_op: Update = "set",
    ) -> dp.DeviceFuture[None]:
        """Start a `__dpa_global__` kernel on `threads` threads, and return at once.

        With `wait=(event, n)` it starts once the event is at least n, for n up to 254. With
        `signal=(event, n)` its end sets the event to n, or adds n if `signal_op` is "add".
        """
        launcher = self._launcher
        return launcher.start(launcher.check(name, args, threads, wait, signal, signal_op))

    def mmap(self, buffer: Any, *, access: dp.Access | None = None) -> dp.Mmap:
        """Register a host buffer or a DeviceBuffer.

        By default the device and RDMA peers may read and write it, or only read a read-only one.
        """
        return dp.Mmap(self, buffer, access)

    def sync_event(
        self, *, publisher: Publisher = "dpa", subscriber: Subscriber = "cpu"
    ) -> SyncEvent:
        """Make a counter. Each role is "dpa" or "cpu", and the publisher may be "remote"."""
        return SyncEvent(self, publisher, subscriber)

    def thread(
        self,
        name: str,
        arg: Any = 0,
        *,
        local_storage: Any = None,
        eu: int | None = None,
        group: dp.ThreadGroup | None = None,
        rank: int | None = None,
    ) -> dp.Thread:
        """Make a thread for a `__dpa_global__` kernel of one 64-bit argument, or of none.

        `eu` pins it to an execution unit. In a `group` it takes `rank`, or the first free one.
        """
        return dp.Thread(self, name, arg, local_storage, eu, group, rank)

    def thread_group(self, size: int) -> dp.ThreadGroup:
        """Make a group of `size` ranks, for `thread(..., group=)` to fill."""
        return dp.ThreadGroup(self, size)

    def notification(self, thread: dp.Thread) -> dp.Notification:
        """The thread's one notification completion, for kernels that wake it."""
        self._check_usable()
        if arguments.instance(thread, dp.Thread, "thread")._owner._base is not self._base:
            raise ArgumentValueError("thread belongs to another Context")
        with thread._calling():
            return thread._attach_notification()

    def completion(self, size: int, *, thread: dp.Thread | None = None) -> dp.Completion:
        """Make a completion queue of at least `size` elements, which wakes `thread`."""
        return dp.Completion(self, size, thread)

    def async_ops(self, size: int, *, completion: dp.Completion, user_data: int = 0) -> dp.AsyncOps:
        """Make a queue of at least `size` operations. Its completions carry `user_data`."""
        return dp.AsyncOps(self, size, completion, user_data)

    def hash_table(self, entries: int) -> dp.HashTable:
        """Make a hash table of at least that many entries."""
        return dp.HashTable(self, entries)

    def buffer_array(
        self, mmap: dp.Mmap, count: int, element_size: int, offset: int = 0
    ) -> dp.BufferArray:
        """Cut an mmap into `count` buffers of `element_size` bytes, from `offset` on."""
        return dp.BufferArray(self, mmap, count, element_size, offset)

    def rdma(
        self,
        *,
        completion: dp.Completion | None = None,
        access: dp.Access | None = None,
        max_connections: int = 1,
        receive_queue_size: int | None = None,
        gid_index: int | None = None,
    ) -> dp.Rdma:
        """Make an RDMA endpoint that reports to `completion`. `access` limits what peers may do."""
        return dp.Rdma(self, completion, access, max_connections, receive_queue_size, gid_index)

    def message_completion(
        self, size: int, *, thread: dp.Thread, max_message: int = 32
    ) -> dp.MessageCompletion:
        """Make a completion that holds at least `size` messages for `thread`, and wakes it."""
        return dp.MessageCompletion(self, size, thread, max_message)

    def queue_to_dpa(
        self, size: int, *, completion: dp.MessageCompletion, max_message: int = 32
    ) -> dp.QueueToDpa:
        """Make a queue of messages to the DPA. A kernel grants it up to `size` credits."""
        return dp.QueueToDpa(self, size, completion, max_message)

    def queue_from_dpa(
        self, size: int, *, completion: dp.Completion, max_message: int = 32
    ) -> dp.QueueFromDpa:
        """Make a queue that holds `size` messages from the DPA. Posts report to `completion`."""
        return dp.QueueFromDpa(self, size, completion, max_message)

    def queue_pair(
        self,
        *,
        completion: dp.Completion,
        receive_completion: dp.Completion | None = None,
        send_size: int,
        receive_size: int | None = None,
        max_sges: int = 1,
        shared: dp.SharedReceiveQueue | None = None,
        access: dp.Access | None = None,
        gid_index: int = 0,
    ) -> dp.QueuePair:
        """Make a reliable verbs queue pair, which may post receives at once.

        It reports to `completion`, and its receives to `receive_completion` if that is given. With
        `shared` it has no receives of its own. `access` limits what its peer may do.
        """
        completions, sizes = (completion, receive_completion), (send_size, receive_size)
        return dp.QueuePair(self, *completions, *sizes, max_sges, shared, access, gid_index)

    def shared_receive_queue(
        self,
        size: int,
        *,
        max_sges: int = 1,
        kind: Literal["linked_list", "contiguous"] = "linked_list",
    ) -> dp.SharedReceiveQueue:
        """Make a verbs queue of at least `size` receives, for `queue_pair(shared=)`."""
        return dp.SharedReceiveQueue(self, size, max_sges, kind)

    def import_mmap(self, exported: bytes) -> dp.RemoteMmap:
        """Reach the memory that the `export()` of a peer's Mmap, or of a PciExport, describes."""
        return dp.RemoteMmap(self, exported)

    def import_sync_event(self, exported: bytes) -> dp.RemoteSyncEvent:
        """Reach the event that a peer's `event.export()` describes."""
        return dp.RemoteSyncEvent(self, exported)

    def stream(
        self,
        *,
        name: str | None = None,
        chunk_size: int = 128 * 1024,
        depth: int = 1024,
        method: Literal["auto", "rpc", "blocking"] = "auto",
    ) -> dp.Stream:
        """Make a stream: a queue of copies, launches and callbacks that run in order.

        `name` labels it in traces and errors. Copies are cut into pieces of `chunk_size` bytes, and
        the caller is held back while `depth` operations are queued. `method` is how copies reach
        the device: "auto", "rpc" or "blocking".
        """
        from doca_py._streams.stream import Stream

        return Stream(self, name, chunk_size, depth, method)

    def event(self) -> dp.Event:
        """Make an event, which one stream records and others wait for."""
        from doca_py._streams.event import Event

        return Event(self)

    def extend(self, device: dp.Device | str) -> Context:
        """Extend this context to another function of the card, given as a Device or by name.

        The two share the heap and handles. Device code must then call `doca_dpa_dev_device_set`
        with the context that owns an object before it uses the object.
        """
        if isinstance(device, str):
            other = []
        elif isinstance(device, type(self._device)):
            other = [device]
            if device.backend != self._device.backend:
                raise ArgumentValueError("a context cannot extend to a device of another backend")
        else:
            raise ArgumentTypeError(f"device must be a Device or a name, not {device!r}")
        extension = Context(self._device, self._loaded, self)
        driver = self._driver
        with extension._creating(self, *other):
            if isinstance(device, str):
                with listing(driver) as devinfos:
                    dev = driver.doca_dev_open(discovery.choose(driver, devinfos, device))
                    extension._dev = extension._own(dev, "doca_dev_close")
            else:
                extension._dev = device._raw
            raw = extension._raw = driver.doca_dpa_device_extend(self._raw, extension._dev)
            extension._own(raw, "doca_dpa_destroy")
            extension._handle = driver.doca_dpa_get_dpa_handle(raw)
            extension._limits = self._limits
        return extension

    def _open_log(self, source: str) -> str:
        sink = self._runtime.open_log(source)
        self._undo.append(sink.close)
        return sink.path

    def _heap_alloc(self, nbytes: int) -> int:
        return self._driver.doca_dpa_mem_alloc(self._raw, nbytes)

    def _heap_free(self, address: int) -> None:
        self._driver.doca_dpa_mem_free(self._raw, address)

    def _heap_write(self, address: int, source: memoryview) -> None:
        self._driver.doca_dpa_h2d_memcpy(self._raw, address, source, source.nbytes)

    def _heap_read(self, address: int, destination: memoryview) -> None:
        self._driver.doca_dpa_d2h_memcpy(self._raw, destination, address, destination.nbytes)
        self._check_alive()  # DOCA reports success for a copy that a dead context never made.

    def _heap_fill(self, address: int, byte: int, nbytes: int) -> None:
        self._driver.doca_dpa_memset(self._raw, address, byte, nbytes)

    def _query_fatal_error(self) -> str | None:
        try:
            self._driver.doca_dpa_peek_at_last_error(self._raw)
        except DocaError as error:
            return f"device code failed, and its context is dead ({error.name})"
        return None

    def _extensions(self) -> list[Context]:
        return [member for member in list(self._dependents) if isinstance(member, Context)]

    def _describe(self) -> list[str]:
        contexts = self, *self._extensions()
        return [line for context in contexts for line in context._launcher.describe()]

    def _work_has_ended(self) -> bool:
        busy = [context._launcher.is_busy() for context in (self, *self._extensions())]
        return not any(busy)

    def _abandon_work(self) -> None:
        for context in (self, *self._extensions()):
            context._launcher.abandon()

    def _close_each(self, dependents: list[Resource], problems: list[str]) -> bool:
        # A thread of an extension may use the memory of its base, so their objects close together.
        for extension in self._extensions():
            extension._mark_closed()
            dependents = [*list(extension._dependents)[::-1], *dependents]
        dependents.sort(key=lambda dependent: dependent._stage)
        # Threads stop before the queues that they may be polling go.
        threads = [thread for thread in dependents if thread._stage == Stage.THREAD]
        quiet = all(thread._quiesce(problems) for thread in threads)
        return quiet and super()._close_each(dependents, problems)


def _log_level_name(level: int | None) -> str:
    if level is None:
        debugging = logging.getLogger(DEVICE_LOGGER).isEnabledFor(logging.DEBUG)
        return "DEBUG" if debugging else "INFO"
    return arguments.log_level(level, "log_level", _LOG_LEVELS)
