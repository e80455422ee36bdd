"""A FlexIO process: one program on the DPA, and the factory of its objects."""

from __future__ import annotations

import logging
from typing import Any

import doca_py as dp
from doca_py._core.host_memory import LINE, host_array
from doca_py._core.owner import Owner
from doca_py._driver.interface import Handle
from doca_py._errors import BackendError, DocaError, StateError, WaitTimeout
from doca_py._flexio.command_queue import CommandQueue
from doca_py._flexio.event_handler import EventHandler
from doca_py._flexio.message_stream import MessageStream
from doca_py._flexio.window import Window
from doca_py._runtime.interface import LoadedProgram

_FIRST_FLEXIO_STATUS = _FINISHED = 0x40
_FIRST_USER_STATUS = 0x80
_READ_KERNEL = "doca_py_window_read_heap"
_STAGING_BYTES = 1 << 20
"""The most that one RPC reads. An RPC can cost 10 ms, so it is large, yet within FlexIO's limit."""


class Process(Owner):
    """A program on the DPA, run by FlexIO. The objects that it makes are ready for use."""

    def __init__(self, device: dp.Device, loaded: LoadedProgram) -> None:
        super().__init__(device, loaded)
        self._domain: Handle = None
        self._default_queue: CommandQueue | None = None
        self._queues: dict[CommandQueue, None] = {}
        self._steering: dict[object, Any] = {}
        """The entries that its steering rules have put into the NIC."""
        self._staging: tuple[Window, memoryview] | None = None
        self._call_timed_out = False
        driver = self._driver
        with self._creating(device):
            self._verbs = self._own(self._open_verbs(device._name), "ibv_close_device")
            wanted = {
                "app_name": loaded.app_name,
                "hw_model_id": driver.constant("FLEXIO_HW_MODEL_DEF"),
                "ibv_ctx": self._verbs,
            }
            raw = driver.flexio_process_create(self._verbs, driver.flexio_app_get(wanted), None)
            self._raw = self._own(raw, "flexio_process_destroy")
            # The first stream is the default one, without which flexio_dev_print does nothing.
            MessageStream(self, logging.INFO)

    @property
    def error_status(self) -> int:
        """0 while healthy, 0x40 after `flexio_dev_process_finish`, and otherwise an error code.

        Codes from 0x80 are the program's own, from `flexio_dev_error`.
        """
        with self._calling():
            status = self._driver.flexio_err_status_get(self._raw)
        if status:
            self._fault_reported = True
        return status

    @property
    def error_fd(self) -> int:
        """A file descriptor that becomes readable when the process dies. FlexIO owns it."""
        with self._calling():
            return self._driver.flexio_err_handler_fd(self._raw)

    def crash_data(self) -> str:
        """FlexIO's report of why the process died. FlexIO also prints it."""
        import tempfile
        from pathlib import Path

        if not self.error_status:
            raise StateError("this Process has not crashed, so it has no crash data")
        with self._ready_lock(), tempfile.TemporaryDirectory(prefix="doca_py-") as folder:
            self._check_open()
            self._driver.flexio_crash_data(self._raw, str(Path(folder, "process")))
            return "".join(path.read_text(errors="replace") for path in Path(folder).iterdir())

    def call(self, name: str, /, *args: Any, timeout: float | None = None) -> int:
        """Run an `__dpa_rpc__` kernel, and return its result.

        If `timeout` or FlexIO's own limit of some seconds expires, the kernel may still be
        running, so the process cannot be used again. Long work belongs in `submit`.
        """
        signature, function = self._kernel(name, "rpc", "call()")
        values = signature.check(args)
        return self._blocking(
            lambda: self._call(name, function, values), f"the RPC {name}", timeout
        )

    def submit(self, name: str, arg: Any = 0) -> dp.DeviceFuture[None]:
        """Run a kernel of one argument on the default command queue, and return at once."""
        with self._calling():
            if self._default_queue is None:
                self._default_queue = self.command_queue()
        return self._default_queue.submit(name, arg)

    def window(self, buffer: Any) -> Window:
        """Let kernels reach a host buffer. It should be whole lines, as a `host_array` is."""
        return Window(self, buffer)

    def command_queue(
        self, workers: int = 1, batch_size: int = 1, paused: bool = False
    ) -> CommandQueue:
        """Make a queue whose `workers` threads each take up to `batch_size` tasks at a time."""
        return CommandQueue(self, workers, batch_size, paused)

    def message_stream(self, *, level: int = logging.INFO) -> MessageStream:
        """Open a further stream for `flexio_dev_msg`, which drops messages below `level`."""
        return MessageStream(self, level)

    def event_handler(
        self,
        name: str,
        arg: Any = 0,
        *,
        local_storage: Any = None,
        continuable: bool = False,
        eu: int | None = None,
    ) -> EventHandler:
        """Make a thread that runs a `__dpa_global__` kernel each time it is activated.

        A `continuable` one may call `flexio_dev_yield`. `eu` pins it to an execution unit.
        """
        return EventHandler(self, name, arg, local_storage, continuable, eu)

    def receive_queue(
        self,
        depth: int = 128,
        buffer_size: int = 2048,
        *,
        handler: EventHandler | None = None,
        buffers: dp.DeviceBuffer | dp.HostBuffers | Window | None = None,
        strip_vlan: bool = True,
    ) -> dp.ReceiveQueue:
        """Make a queue for incoming frames, whose CQ wakes `handler` or else is polled.

        The buffers are in the heap, unless `buffers` gives a window. As in FlexIO, a frame's VLAN
        tag moves into its CQE unless `strip_vlan` is false.
        """
        from doca_py._flexio.packet_queues import ReceiveQueue

        return ReceiveQueue(self, depth, buffer_size, handler, buffers, strip_vlan)

    def send_queue(
        self,
        depth: int = 128,
        buffer_size: int = 2048,
        *,
        handler: EventHandler | None = None,
        buffers: dp.DeviceBuffer | dp.HostBuffers | Window | None = None,
    ) -> dp.SendQueue:
        """Make a queue for outgoing frames. With `buffers=rx.buffers` it sends without a copy."""
        from doca_py._flexio.packet_queues import SendQueue

        return SendQueue(self, depth, buffer_size, handler, buffers)

    def _open_verbs(self, name: str) -> Handle:
        driver = self._driver
        devices = driver.ibv_get_device_list()
        try:
            for device in devices:
                if driver.ibv_get_device_name(device) == name:
                    return driver.ibv_open_device(device)
        finally:
            driver.ibv_free_device_list(devices)
        raise BackendError(f"libibverbs does not list {name}; run `doca-py doctor`")

    def _protection_domain(self) -> Handle:
        """All windows share one, so that a kernel can switch between their keys."""
        if self._domain is None:
            self._domain = self._own(self._driver.ibv_alloc_pd(self._verbs), "ibv_dealloc_pd")
        return self._domain

    def _call(self, name: str, function: Handle, values: tuple[int | bytes, ...]) -> int:
        self._check_alive()
        try:
            return self._driver.flexio_process_call(self._raw, function, *values)
        except DocaError as error:
            if error.name != "FLEXIO_STATUS_TIMEOUT" or self._is_dead():
                raise
            self._call_timed_out = True
            runtime = self._runtime
            summary = f"timed out waiting for the RPC {name}: {error}"
            raise WaitTimeout(summary, runtime.findings(), runtime.describe()) from error

    def _heap_alloc(self, nbytes: int) -> int:
        return self._driver.flexio_buf_dev_alloc(self._raw, nbytes)

    def _heap_free(self, address: int) -> None:
        self._driver.flexio_buf_dev_free(self._raw, address)

    def _heap_write(self, address: int, source: memoryview) -> None:
        self._driver.flexio_host2dev_memcpy(self._raw, source, source.nbytes, address)

    def _heap_read(self, address: int, destination: memoryview) -> None:
        """A kernel copies through a window, since FlexIO may have no copy to the host."""
        self._require_bundled_kernels("reading a FlexIO heap buffer")
        _, function = self._kernel(_READ_KERNEL, "rpc", "read()")
        if self._staging is None:
            memory = host_array(_STAGING_BYTES)
            self._staging = self.window(memory), memory.data
        window, staging = self._staging
        while destination:
            # With both sides aligned alike, the kernel's copy can move whole words.
            skew = address % LINE
            size = min(len(destination), _STAGING_BYTES - skew)
            values = (window.id, window.lkey, window.address + skew, address, size)
            if self._call(_READ_KERNEL, function, values):
                raise BackendError("the kernel that reads the heap could not use its window")
            destination[:size] = staging[skew : skew + size]
            address, destination = address + size, destination[size:]

    def _heap_fill(self, address: int, byte: int, nbytes: int) -> None:
        self._driver.flexio_buf_dev_memset(self._raw, byte, nbytes, address)

    def _query_fatal_error(self) -> str | None:
        status = 0 if self._raw is None else self._driver.flexio_err_status_get(self._raw)
        if not status:
            return None
        if status == _FINISHED:
            self._fault_reported = True  # a clean exit is nothing to warn of at close
            return "the FlexIO process has ended itself with flexio_dev_process_finish"
        return f"the FlexIO process has died with status {status:#x}, {_source_of(status)}"

    def _work_has_ended(self) -> bool:
        return not self._call_timed_out and all(queue._is_idle() for queue in list(self._queues))

    def _abandon_work(self) -> None:
        for queue in list(self._queues):
            queue._abandon()


def _source_of(status: int) -> str:
    if status >= _FIRST_USER_STATUS:
        return "which its program gave to flexio_dev_error"
    if status >= _FIRST_FLEXIO_STATUS:
        return "an error of FlexIO's"
    return "an error of the firmware's or the DPA's operating system's"
