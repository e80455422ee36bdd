"""FlexIO processes: their life, their calls and their death."""

from __future__ import annotations

import itertools
import os
from functools import cached_property
from types import SimpleNamespace
from typing import TypeVar

from doca_py._driver.constants import CONSTANTS
from doca_py._driver.interface import Attributes, Handle
from doca_py._fake.abi.app import App, kernel_of
from doca_py._fake.abi.device_calls import device_call, device_call_as, pointer, uint8, uint64
from doca_py._fake.abi.host_calls import HostCalls, stops_kernels, unlocked
from doca_py._fake.abi.objects import HostObject
from doca_py._fake.abi.status import StatusError, require, require_alive
from doca_py._fake.checks.registry import enabled_checks
from doca_py._fake.cpu.platform import Stop
from doca_py._fake.hw.activation import Activation
from doca_py._fake.hw.function import Function
from doca_py._fake.hw.output import STANDARD_OUTPUT, Output
from doca_py._fake.hw.process import Process
from doca_py._fake.ibverbs import Domain, VerbsContext
from doca_py._fake.report.rule import Fault
from doca_py._fake.sim.lock import LOCK

ObjectT = TypeVar("ObjectT", bound=HostObject)

FATAL = "FLEXIO_STATUS_FATAL_ERR"

_FAULT_STATUS = 1  # assumed: a card gives a code from 1 to 63, and which is not published
_CALL_TIMEOUT = 6.0  # reported of FlexIO 26.04
_FINISHED = 0x40
_FIRST_USER_CODE = 0x80
NOWHERE: Output = SimpleNamespace(write=lambda text: None)
"""The C library's output is lost while there is no default stream."""


class FlexioProcess(HostObject):
    kind = "FlexIO process"

    def __init__(self, verbs: VerbsContext, app: App, domain: Domain | None) -> None:
        super().__init__(verbs.card, verbs)
        self.verbs = verbs
        self._own_domain = domain is None
        self.domain = domain or Domain(verbs)
        self.depend_on(self.domain)
        self.process = Process(self.card, app.image, self, enabled_checks(self.card))
        self.process.output = NOWHERE
        self.process.on_death.append(self._signal_error)
        self.process.holds_frames = self._holds_frames
        self.numbered: dict[tuple[type, int], HostObject] = {}
        """Its queues, UARs and outboxes, by their class and the number that C knows."""
        self.uar: HostObject | None = None
        self.queue_domains: set[Domain] = set()
        self.windows: dict[int, HostObject] = {}
        self.streams: dict[int, HostObject] = {}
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
        return require_alive(self.process, FATAL)

    def find(self, kind: type[ObjectT], number: int) -> ObjectT | None:
        found = self.numbered.get((kind, number))
        return found if isinstance(found, kind) and found.alive else None

    def add_threads(self, count: int) -> None:
        self.working().add_threads(count)
        self.has_had_threads = True

    def error_fd(self) -> int:
        if self._pipe is None:
            self._pipe = os.pipe()
            if self.process.dead:
                self._signal_error()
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

    def _holds_frames(self, address: int, size: int) -> bool:
        keys = self.card.keys.values()
        return any(key.domain in self.queue_domains and key.covers(address, size) for key in keys)

    def _signal_error(self) -> None:
        if self._pipe is not None:
            os.write(self._pipe[1], b"\1")


class ProcessCalls(HostCalls):
    flexio_process_get_pd = FlexioProcess.getter("domain")
    flexio_process_get_dumem_id = FlexioProcess.getter("number")
    flexio_err_handler_fd = FlexioProcess.method("error_fd")
    flexio_process_destroy = stops_kernels(FlexioProcess.destructor())
    flexio_process_udbg_token_get = FlexioProcess.getter("number")  # it only tells processes apart

    def flexio_process_create(
        self, verbs: VerbsContext, app: Handle, attributes: Attributes | None
    ) -> Handle:
        attributes = attributes or {}
        require(verbs.function.type == "PF", "NOT_SUPPORTED", f"{verbs.function.name} is not a PF")
        require(not attributes.get("en_pcc"), "NOT_SUPPORTED", "the fake does not model PCC")
        pd = attributes.get("pd")
        return FlexioProcess(verbs, App.of(app), None if pd is None else Domain.of(pd))

    @unlocked
    def flexio_process_call(self, owner: FlexioProcess, func: Handle, *args: int | bytes) -> int:
        with LOCK:
            function = kernel_of(owner.working().image, func, "rpc", len(args))
            owner.has_had_threads = True
        return self._rpc(owner.process, function, args, FATAL, _CALL_TIMEOUT)

    def flexio_process_error_handler_set(self, owner: FlexioProcess, error_handler: Handle) -> None:
        require(not owner.has_had_threads, "BAD_STATE", f"{owner} already has threads")
        owner.error_handler = kernel_of(owner.working().image, error_handler, "global")

    @unlocked
    def flexio_err_status_get(self, process: Handle) -> int:
        # Every wait asks this again and again, and two reads need no lock.
        return 0 if process is None else FlexioProcess.of(process).status

    def flexio_crash_data(self, owner: FlexioProcess, outfile: str | None) -> None:
        require(owner.status, "BAD_STATE", f"{owner} has not crashed")
        text = owner.crash_data()
        path = f"{outfile or 'flexio_dev'}.{os.getpid()}.crash"
        try:
            with open(path, "w", encoding="utf-8", errors="replace") as file:
                file.write(text)
        except (OSError, ValueError) as error:
            raise StatusError("OPERATING_SYSTEM", f"cannot write {path!r}: {error}") from None
        STANDARD_OUTPUT.write(text)

    def flexio_coredump_create(self, process: FlexioProcess, outfile: str | None) -> None:
        raise StatusError("NOT_SUPPORTED", "the fake makes no core dumps; see flexio_crash_data")


def _set_exit_status(process: Process, status: int) -> None:
    if isinstance(process.owner, FlexioProcess):
        process.owner.exit_status = status


@device_call_as("flexio_dev_process_finish", "flexio_dev_finish")
def _process_finish(caller: Activation) -> Stop:
    _set_exit_status(caller.process, _FINISHED)
    on_end = caller.on_end

    def finish(ended: Activation) -> None:
        ended.outcome = "halted"  # so an RPC gives no result, and a task does not count as done
        if on_end is not None:
            on_end(ended)
        ended.process.fail(None)

    caller.on_end = finish
    return caller.leave("finish")


@device_call
def flexio_dev_error(caller: Activation, code: uint8) -> None:
    message = f"the program ended its process with the error code {code:#x}"
    if code < _FIRST_USER_CODE:
        code = CONSTANTS["FLEXIO_DEV_ERROR_ILLEGAL_ERR"]
        message += f", which becomes {code:#x} since a program's codes start at 0x80"
    _set_exit_status(caller.process, code)
    raise Fault("flexio-error", message)


@device_call_as("flexio_dev_get_errno", "flexio_dev_get_and_rst_errno")
def _get_errno(caller: Activation, thread: pointer) -> uint64:
    """No call that the fake models is known to set a thread's errno."""
    caller.no_effect()
    return 0


@device_call
def flexio_dev_rst_errno(caller: Activation, thread: pointer) -> None:
    caller.no_effect()
