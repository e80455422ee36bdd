"""DPA contexts, and what the objects that belong to one have in common."""

from __future__ import annotations

from collections import deque
from typing import TYPE_CHECKING

from doca_py._driver.constants import CONSTANTS
from doca_py._driver.interface import Handle, HostBuffer
from doca_py._fake.abi.objects import HostCalls, HostObject, Refusal, blocking, require
from doca_py._fake.doca.core.devices import Device, DeviceInfo
from doca_py._fake.hw.app import App, Function, flexio_version, set_flexio_version
from doca_py._fake.hw.card import LOCK, Engine
from doca_py._fake.hw.heap import host_bytes
from doca_py._fake.hw.output import STANDARD_OUTPUT, LogFile, Output
from doca_py._fake.hw.process import Process

if TYPE_CHECKING:
    from doca_py._fake.hw.activation import Activation

_LOG_LEVELS = {
    value for name, value in CONSTANTS.items() if name.startswith("DOCA_DPA_DEV_LOG_LEVEL_")
}


class Context(HostObject):
    """A base context owns a Process from its start. Its extensions share it."""

    kind = "context"

    def __init__(self, engine: Engine, device: Device, base: Context | None = None) -> None:
        super().__init__(engine, device)
        self.device = device
        self.base = base or self
        self.extensions: list[Context] = []
        self.app: App | None = None
        self.log_level = CONSTANTS["DOCA_DPA_DEV_LOG_LEVEL_INFO"]
        self.paths = {"log": "", "trace": ""}
        self.outputs: dict[str, Output] = dict.fromkeys(self.paths, STANDARD_OUTPUT)
        self.traces: list[str] = []
        self.launches: deque[object] = deque()
        """Its launches that have not started. The first is held by its wait event."""
        self._process: Process | None = None

    @property
    def process(self) -> Process:
        """Refuses with BAD_STATE unless the context is started."""
        process = self.base._process
        if process is None or not self.started:
            raise Refusal("BAD_STATE", f"{self} is not started")
        return process

    def working(self) -> Process:
        """As `process`, and refuses in the fatal state too."""
        process = self.process
        process.require_alive()
        return process

    def read_heap(self, target: HostBuffer, address: int, size: int) -> None:
        """DOCA posts this copy behind the launches, and returns without waiting for it."""
        heap = self.working().heap
        if not self.launches:
            heap.read(target, address, size)
            return
        host_bytes(target, size, writable=True)
        heap.locate(address, size)
        message = f"this read of {size} bytes leaves its destination unfilled"
        details = [f"it is queued behind the {self.launches[0]}"]
        self.engine.reporter.warn("read-behind-launch", message, None, details)

    def kernel(self, handle: Handle, kind: str, arguments: int) -> Function:
        """The function of an RPC or a launch."""
        function, release = self.working().app.kernel(handle, kind, arguments), self.engine.release
        limit = release.max_argument_bytes
        if limit is not None and function.packed_size > limit:
            size = f"the arguments of {function.name} take {function.packed_size} bytes"
            raise Refusal("INVALID_VALUE", f"{size}, and DOCA {release} takes {limit} at most")
        return function

    def start(self) -> None:
        self.require_not_started()
        if self.base is self:
            if self.app is None:
                raise Refusal("BAD_STATE", f"{self} has no app")
            set_flexio_version(self.engine, flexio_version(self.engine.release.flexio_requested))
            self._process = Process(self.engine, self.app, self)
            self._process.context = self
            self._process.output = self.outputs["log"]
        self.started = True

    def stop(self) -> None:
        for user in self.dependents:
            if isinstance(user, (Member, Context)) or user.started:
                raise Refusal("IN_USE", f"{self} is still used by {user}, from {user.origin}")
        if self._process is not None:
            self._process.close()
        self._process = None
        self.started = False
        self.engine.handles.retire(self)

    def halt(self) -> None:
        if self._process is not None:
            self._process.halt()
        for user in list(self.dependents):
            user.halt()

    def is_selected(self, activation: Activation) -> bool:
        """Whether a kernel may use this context's queues, as far as extensions go."""
        if activation.selected is not None:
            return activation.selected is self
        return not any(extension.dependents for extension in self.base.extensions)

    def check_selected(self, activation: Activation, target: HostObject) -> None:
        if not self.is_selected(activation):
            chosen = activation.selected or "no context"
            role = "base" if self.base is self else "extended"
            message = f"{target} belongs to {role} {self}, and the kernel has selected {chosen}"
            activation.warn("device-not-set", message)


class Member(HostObject):
    """A thread, queue or other object that is created on a context and started in it."""

    context: Context

    def __init__(self, context: Context, *parents: HostObject) -> None:
        super().__init__(context.engine, context, *parents)
        self.context = context

    def start(self) -> None:
        self.require_not_started()
        self.context.working().members[self] = None
        self.started = True

    def stop(self) -> None:
        self.require_started()
        self.halt()
        del self.context.process.members[self]
        self.started = False
        self.engine.handles.retire(self)
        self.engine.stir()

    def destroy(self, status: str = "BAD_STATE") -> None:
        self.require_unused(status)
        if self.started:
            self.stop()
        super().destroy(status)

    def handle(self) -> int:
        self.require_started()
        return self.context.process.export(self)


class ContextCalls(HostCalls):
    def doca_dpa_create(self, dev: Handle) -> Handle:
        device = Device.of(dev)
        require(device.info.is_physical, "NOT_SUPPORTED", f"{device.info.name} is not a PF")
        return Context(self._engine, device)

    def doca_dpa_set_app(self, dpa: Handle, app: Handle) -> None:
        context, loaded = Context.of(dpa), App.of(app)
        context.require_not_started()
        context.app = loaded

    def doca_dpa_get_app(self, dpa: Handle) -> Handle:
        return Context.of(dpa).base.app

    def doca_dpa_app_get_name(self, app: Handle) -> str:
        return App.of(app).app_name

    def doca_dpa_start(self, dpa: Handle) -> None:
        Context.of(dpa).start()

    def doca_dpa_stop(self, dpa: Handle) -> None:
        context = Context.of(dpa)
        context.require_started()
        context.stop()

    def doca_dpa_destroy(self, dpa: Handle) -> None:
        context = Context.of(dpa)
        context.require_unused()
        context.stop()
        context.destroy()
        if context.base is not context:
            context.base.extensions.remove(context)

    def doca_dpa_device_extend(self, dpa: Handle, other_dev: Handle) -> Handle:
        base, device = Context.of(dpa), Device.of(other_dev)
        require(base.base is base, "BAD_STATE", f"{base} is itself an extension")
        base.working()
        extension = Context(base.engine, device, base)
        extension.depend_on(base)
        extension.start()
        base.extensions.append(extension)
        return extension

    def doca_dpa_get_dpa_handle(self, dpa: Handle) -> int:
        context = Context.of(dpa)
        return context.process.export(context)

    @blocking
    def doca_dpa_peek_at_last_error(self, dpa: Handle) -> None:
        # Every wait asks this again and again, and two reads need no lock.
        process = Context.of(dpa).base._process
        if process is not None and process.dead:
            process.require_alive()

    @blocking
    def doca_dpa_rpc(self, dpa: Handle, func: Handle, *args: int | bytes) -> int:
        with LOCK:
            context = Context.of(dpa)
            process, function = context.working(), context.kernel(func, "rpc", len(args))
        return process.rpc(self._runtime, function, args, "DRIVER")

    def doca_dpa_get_core_num(self, dpa: Handle) -> int:
        return Context.of(dpa).engine.profile.cores

    def doca_dpa_get_num_eus_per_core(self, dpa: Handle) -> int:
        return Context.of(dpa).engine.profile.eus_per_core

    def doca_dpa_get_total_num_eus_available(self, dpa: Handle) -> int:
        return Context.of(dpa).engine.profile.eus

    def doca_dpa_get_max_threads_per_kernel(self, dpa: Handle) -> int:
        return Context.of(dpa).engine.profile.max_threads_per_kernel

    def doca_dpa_get_kernel_max_run_time(self, dpa: Handle) -> int:
        return max(int(Context.of(dpa).engine.first_alarm), 1)

    def doca_dpa_cap_get_max_kernel_time_alive_supported(self, devinfo: Handle) -> int:
        return max(int(DeviceInfo.of(devinfo).engine.first_alarm), 1)

    def doca_dpa_get_validation_resources(self, dpa: Handle) -> Handle:
        """No public source shows how to create such resources, so none can have been set."""
        Context.of(dpa)

    def doca_dpa_mem_alloc(self, dpa: Handle, size: int) -> int:
        return Context.of(dpa).working().heap.allocate(size).base

    def doca_dpa_mem_free(self, dpa: Handle, dev_ptr: int) -> None:
        Context.of(dpa).process.heap.free(dev_ptr)

    @blocking
    def doca_dpa_memset(self, dpa: Handle, dev_ptr: int, value: int, size: int) -> None:
        self._copy(size, lambda: Context.of(dpa).working().heap.fill(dev_ptr, value, size))

    @blocking
    def doca_dpa_h2d_memcpy(
        self, dpa: Handle, dst_ptr: int, src_ptr: HostBuffer, size: int
    ) -> None:
        self._copy(size, lambda: Context.of(dpa).working().heap.write(dst_ptr, src_ptr, size))

    @blocking
    def doca_dpa_d2h_memcpy(
        self, dpa: Handle, dst_ptr: HostBuffer, src_ptr: int, size: int
    ) -> None:
        self._copy(size, lambda: Context.of(dpa).read_heap(dst_ptr, src_ptr, size))

    def doca_dpa_set_log_level(self, dpa: Handle, log_level: int) -> None:
        context = Context.of(dpa)
        require(context.base is context, "NOT_PERMITTED", f"{context} is an extension")
        context.require_not_started()
        require(log_level in _LOG_LEVELS, "INVALID_VALUE", f"{log_level} is not a log level")
        context.log_level = log_level

    def doca_dpa_get_log_level(self, dpa: Handle) -> int:
        return Context.of(dpa).base.log_level

    def doca_dpa_log_file_set_path(self, dpa: Handle, file_path: str | None) -> None:
        self._set_path(Context.of(dpa), "log", file_path)

    def doca_dpa_log_file_get_path(self, dpa: Handle) -> str:
        return Context.of(dpa).base.paths["log"]

    def doca_dpa_trace_file_set_path(self, dpa: Handle, file_path: str | None) -> None:
        self._set_path(Context.of(dpa), "trace", file_path)

    def doca_dpa_trace_file_get_path(self, dpa: Handle) -> str:
        return Context.of(dpa).base.paths["trace"]

    def _set_path(self, context: Context, which: str, path: str | None) -> None:
        context.require_not_started()
        if path is None:
            raise Refusal("INVALID_VALUE", "the path is NULL")
        try:
            context.outputs[which] = self._runtime.sinks.get(path) or LogFile(path)
        except (OSError, ValueError) as error:
            raise Refusal("OPERATING_SYSTEM", f"cannot open {path!r}: {error}") from None
        context.paths[which] = path
