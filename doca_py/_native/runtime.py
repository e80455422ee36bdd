"""The runtime of a real card."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from doca_py._driver.devices import listing, with_dpa
from doca_py._driver.interface import Handle
from doca_py._errors import ArgumentValueError, KernelFault, WaitTimeout
from doca_py._native import cards
from doca_py._native.driver import NativeDriver
from doca_py._native.ffi.module import load_module
from doca_py._native.loader import load_library
from doca_py._native.logs import PipeSink
from doca_py._program.dpacc.build import build_library
from doca_py._program.program import Program
from doca_py._runtime.interface import LoadedProgram, LogSink
from doca_py._runtime.link import Link
from doca_py._runtime.threaded import ThreadedRuntime

_GRACE = 2.0
"""Seconds for which closing waits for work to end. Nothing can stop a kernel on a card."""


class NativeRuntime(ThreadedRuntime):
    name = "native"
    driver: NativeDriver

    def __init__(self, timeout: float) -> None:
        super().__init__(timeout)
        self._module = load_module()
        self.driver = NativeDriver(self._module)

    def capable_devices(self) -> list[str]:
        """The IB names of the devices that DOCA says have a DPA."""
        driver = self.driver
        with listing(driver) as devinfos:
            return [driver.doca_devinfo_get_ibdev_name(each) for each in with_dpa(driver, devinfos)]

    def load(self, program: Program) -> LoadedProgram:
        return load_library(build_library(program), self._module, self.driver)

    def identify(self, ibdev_name: str) -> Mapping[str, str | None]:
        model, firmware = cards.model_and_firmware(ibdev_name)
        versions = {name.lower(): found for name, found in self._module.versions().items()}
        return {"model": model, "firmware": firmware, **versions}

    def open_link(self, ibdev_name: str, interface: str | None) -> Link:
        from doca_py._native.link import SocketLink

        if not interface:
            raise ArgumentValueError(
                f"on a card, name the network interface that is cabled to {ibdev_name}, "
                'as in device.wire("ens1f1"); there is no default'
            )
        return SocketLink(interface)

    def open_log(self, source: str) -> LogSink:
        return PipeSink(self._module, source)

    def halt(self, target: Handle, idle: Callable[[], bool]) -> bool:
        try:
            self.wait(idle, "running work to end", min(self.timeout, _GRACE))
        except WaitTimeout:
            return False
        return not self.driver._may_still_run(target)

    def fault(self, target: Handle, summary: str) -> KernelFault:
        return KernelFault(
            f"{summary}\nA card does not say where. The same script with DOCA_PY_BACKEND=fake "
            "may name the line."
        )
