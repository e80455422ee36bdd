"""The calls on a DPA context: its life, its limits, its heap and RPCs."""

from __future__ import annotations

from doca_py._driver.interface import Handle, HostBuffer
from doca_py._fake.abi.app import App
from doca_py._fake.abi.device_calls import device_call
from doca_py._fake.abi.host_calls import HostCalls, flexio_version, stops_kernels, unlocked
from doca_py._fake.abi.objects import Idle
from doca_py._fake.abi.status import StatusError, host_bytes, require, require_alive
from doca_py._fake.doca.core.devices import Device, DeviceInfo
from doca_py._fake.doca.core.dpa import Context
from doca_py._fake.hw.activation import Activation
from doca_py._fake.sim.lock import LOCK


def _data_of(buf: Handle) -> HostBuffer:
    from doca_py._fake.doca.core.buf import Buf  # few programs use these

    return Buf.of(buf).from_data()


class ContextCalls(HostCalls):
    doca_dpa_get_app = Context.getter("base.app")
    doca_dpa_get_core_num = Context.getter("card.profile.cores")
    doca_dpa_get_num_eus_per_core = Context.getter("card.profile.eus_per_core")
    doca_dpa_get_total_num_eus_available = Context.getter("card.profile.eus")
    doca_dpa_get_max_threads_per_kernel = Context.getter("card.profile.max_threads_per_kernel")

    def doca_dpa_create(self, device: Device) -> Handle:
        require(device.info.is_physical, "NOT_SUPPORTED", f"{device.info.name} is not a PF")
        return Context(device)

    def doca_dpa_set_app(self, context: Idle[Context], app: Handle) -> None:
        context.app = App.of(app)

    def doca_dpa_app_get_name(self, app: Handle) -> str:
        return App.of(app).app_name

    def doca_dpa_start(self, context: Context) -> None:
        if not context.started:
            require(context.base.app, "INVALID_VALUE", f"{context} has no app")
            self._set_flexio_version(flexio_version(self._card.release.flexio_requested))
            context.start()

    @stops_kernels
    def doca_dpa_stop(self, context: Context) -> None:
        if context.started:
            context.stop()

    @stops_kernels
    def doca_dpa_destroy(self, context: Context) -> None:
        context.require_unused()
        context.stop()
        context.destroy()
        if context.base is not context:
            context.base.extensions.remove(context)

    def doca_dpa_device_extend(self, base: Context, device: Device) -> Handle:
        require(base.base is base, "BAD_STATE", f"{base} is itself an extension")
        base.working()
        extension = Context(device, base)
        extension.depend_on(base)
        extension.start()
        base.extensions.append(extension)
        return extension

    def doca_dpa_get_dpa_handle(self, context: Context) -> int:
        return context.process.export(context)

    @unlocked
    def doca_dpa_peek_at_last_error(self, dpa: Handle) -> None:
        # Every wait asks this again and again, and two reads need no lock.
        process = Context.of(dpa).base._process
        if process is not None:
            require_alive(process)

    @unlocked
    def doca_dpa_rpc(self, dpa: Context, func: Handle, *args: int | bytes) -> int:
        with LOCK:
            function, process = dpa.kernel(func, "rpc", len(args)), dpa.process
        return self._rpc(process, function, args, "DRIVER")

    def doca_dpa_get_kernel_max_run_time(self, dpa: Context) -> int:
        return max(int(dpa.card.watchdog.stated_limit), 1)

    def doca_dpa_cap_get_max_kernel_time_alive_supported(self, devinfo: DeviceInfo) -> int:
        return max(int(devinfo.card.watchdog.stated_limit), 1)

    def doca_dpa_get_validation_resources(self, dpa: Context) -> Handle:
        """No public source shows how to create such resources, so none can have been set."""

    def doca_dpa_mem_alloc(self, dpa: Handle, size: int) -> int:
        require(size > 0, "INVALID_VALUE", "the size is 0")
        return Context.of(dpa).working().heap.allocate(size).base

    def doca_dpa_mem_free(self, dpa: Context, dev_ptr: int) -> None:
        process = dpa.process
        region = process.space.find(dev_ptr)
        for key in self._card.keys.values():
            if region and key.space is process.space and region.base <= key.start < region.end:
                raise StatusError("BAD_STATE", f"the buffer is still under {key}")
        if dev_ptr:
            process.heap.free(dev_ptr)

    def doca_dpa_memset(self, dpa: Handle, dev_ptr: int, value: int, size: int) -> None:
        require(dev_ptr and size > 0, "INVALID_VALUE", "the address or the size is 0")
        Context.of(dpa).working().heap.fill(dev_ptr, value, size)
        self._charge_copy(size)

    def doca_dpa_h2d_memcpy(self, dpa: Handle, to: int, source: HostBuffer, size: int) -> None:
        require(to, "INVALID_VALUE", "the address is 0")
        Context.of(dpa).working().heap.write(to, host_bytes(source, size))
        self._charge_copy(size)

    def doca_dpa_d2h_memcpy(self, dpa: Context, to: HostBuffer, start: int, size: int) -> None:
        dpa.read_heap(host_bytes(to, size, writable=True), start)
        self._charge_copy(size)

    def doca_dpa_h2d_buf_memcpy(self, dpa: Context, to: int, buf: Handle, size: int) -> None:
        dpa.working().heap.write(to, host_bytes(_data_of(buf), size))
        self._charge_copy(size)

    def doca_dpa_d2h_buf_memcpy(self, dpa: Context, buf: Handle, start: int, size: int) -> None:
        dpa.read_heap(host_bytes(_data_of(buf), size, writable=True), start)
        self._charge_copy(size)


@device_call
def doca_dpa_dev_device_set(caller: Activation, context: Context) -> None:
    caller.selected = context
    caller.no_effect()
