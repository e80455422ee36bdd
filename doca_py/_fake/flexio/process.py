"""FlexIO processes: their life, their calls and their death."""

from __future__ import annotations

import itertools
import os
from functools import cached_property
from typing import TYPE_CHECKING

from doca_py._driver.interface import Attributes, Handle
from doca_py._fake.abi.objects import HostCalls, HostObject, Refusal, blocking, require
from doca_py._fake.hw.app import App, Function
from doca_py._fake.hw.card import LOCK
from doca_py._fake.hw.output import STANDARD_OUTPUT
from doca_py._fake.hw.process import Process
from doca_py._fake.ibverbs import Domain, VerbsContext

if TYPE_CHECKING:
    from doca_py._fake.flexio.memory import HostWindow
    from doca_py._fake.flexio.msg_stream import Stream

FATAL = "FLEXIO_STATUS_FATAL_ERR"

_FAULT_STATUS = 1  # assumed: a card gives a code from 1 to 63, and which is not published
_CALL_PATIENCE = 6.0  # reported of FlexIO 26.04


class _Nowhere:
    def write(self, text: str) -> None:
        """The C library's output is lost while there is no default stream."""


NOWHERE = _Nowhere()


class FlexioProcess(HostObject):
    kind = "FlexIO process"

    def __init__(self, verbs: VerbsContext, app: App, domain: Domain | None) -> None:
        super().__init__(verbs.engine, verbs)
        self._own_domain = domain is None
        self.domain = domain or Domain(verbs)
        self.depend_on(self.domain)
        self.process = Process(verbs.engine, app, self)
        self.process.output = NOWHERE
        self.process.on_death.append(self._ring)
        self.windows: dict[int, HostWindow] = {}
        self.streams: dict[int, Stream] = {}
        self.thread_ids = itertools.count()
        self.has_had_threads = False
        self.requested_bytes = 0
        self.error_handler: Function | None = None
        self.exit_status = _FAULT_STATUS
        """What `status` gives once the process is dead."""
        self._pipe: tuple[int, int] | None = None
        self.started = True

    @property
    def status(self) -> int:
        return self.exit_status if self.process.dead else 0

    @cached_property
    def rpc_thread_id(self) -> int:
        return next(self.thread_ids)

    def working(self) -> Process:
        self.process.require_alive(FATAL)
        return self.process

    def add_threads(self, count: int) -> None:
        self.working().add_threads(count)
        self.has_had_threads = True

    def error_fd(self) -> int:
        if self._pipe is None:
            self._pipe = os.pipe()
            if self.process.dead:
                self._ring()
        return self._pipe[0]

    def crash_data(self) -> str:
        lines = [f"{self} (a fake) has ended with status {self.status:#x}"]
        if self.process.failure is not None:
            lines.append(str(self.process.failure))
        if self.error_handler is not None:
            lines.append(f"the fake does not run error handlers, such as {self.error_handler.name}")
        return "\n".join(lines) + "\n"

    def halt(self) -> None:
        if self.alive:
            self.process.halt()

    def destroy(self, status: str = "IN_USE") -> None:
        super().destroy(status)
        self.process.close()
        for descriptor in self._pipe or ():
            os.close(descriptor)
        self._pipe = None
        if self._own_domain and not self.domain.dependents:
            self.domain.destroy()

    def _ring(self) -> None:
        if self._pipe is not None:
            os.write(self._pipe[1], b"\1")


class ProcessCalls(HostCalls):
    def flexio_process_create(
        self, ibv_ctx: Handle, app: Handle, process_attr: Attributes | None
    ) -> Handle:
        verbs, attributes = VerbsContext.of(ibv_ctx), process_attr or {}
        require(verbs.port.function == "PF", "NOT_SUPPORTED", f"{verbs.port.name} is not a PF")
        require(not attributes.get("en_pcc"), "NOT_SUPPORTED", "the fake does not model PCC")
        pd = attributes.get("pd")
        return FlexioProcess(verbs, App.of(app), None if pd is None else Domain.of(pd))

    def flexio_process_destroy(self, process: Handle) -> None:
        if process is not None:
            FlexioProcess.of(process).destroy()

    @blocking
    def flexio_process_call(self, process: Handle, host_func: Handle, *args: int | bytes) -> int:
        with LOCK:
            owner = FlexioProcess.of(process)
            function = owner.working().app.kernel(host_func, "rpc", len(args))
            owner.has_had_threads = True
        return owner.process.rpc(self._runtime, function, args, FATAL, patience=_CALL_PATIENCE)

    def flexio_process_get_pd(self, process: Handle) -> Handle:
        return FlexioProcess.of(process).domain

    def flexio_process_get_dumem_id(self, process: Handle) -> int:
        return FlexioProcess.of(process).number

    def flexio_process_udbg_token_get(self, process: Handle) -> int:
        """No debugger can attach to the fake, so the token only tells processes apart."""
        return FlexioProcess.of(process).number

    def flexio_process_error_handler_set(self, process: Handle, error_handler: Handle) -> None:
        owner = FlexioProcess.of(process)
        require(not owner.has_had_threads, "BAD_STATE", f"{owner} already has threads")
        owner.error_handler = owner.working().app.kernel(error_handler, "global")

    @blocking
    def flexio_err_status_get(self, process: Handle) -> int:
        # Every wait asks this again and again, and two reads need no lock.
        return 0 if process is None else FlexioProcess.of(process).status

    def flexio_err_handler_fd(self, process: Handle) -> int:
        return FlexioProcess.of(process).error_fd()

    def flexio_crash_data(self, process: Handle, outfile: str | None) -> None:
        owner = FlexioProcess.of(process)
        require(owner.status, "BAD_STATE", f"{owner} has not crashed")
        text = owner.crash_data()
        path = f"{outfile or 'flexio_dev'}.{os.getpid()}.crash"
        try:
            with open(path, "w", encoding="utf-8", errors="replace") as file:
                file.write(text)
        except (OSError, ValueError) as error:
            raise Refusal("OPERATING_SYSTEM", f"cannot write {path!r}: {error}") from None
        STANDARD_OUTPUT.write(text)

    def flexio_coredump_create(self, process: Handle, outfile: str | None) -> None:
        FlexioProcess.of(process)
        raise Refusal("NOT_SUPPORTED", "the fake makes no core dumps; see flexio_crash_data")
