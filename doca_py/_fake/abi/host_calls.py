"""What the fake's host calls share: the lock, their statuses, and the cost of those that block."""

from __future__ import annotations

import functools
import inspect
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol, TypeVar

from doca_py._driver.interface import Driver
from doca_py._driver.interrupts import uninterrupted
from doca_py._fake.abi.app import App
from doca_py._fake.abi.objects import HostObject
from doca_py._fake.abi.parts import Registry
from doca_py._fake.abi.status import StatusError, require, require_alive
from doca_py._fake.cpu.memory.order import SyncPoint
from doca_py._fake.hw.activation import Activation
from doca_py._fake.hw.card import Card
from doca_py._fake.hw.function import Function
from doca_py._fake.hw.output import Sink
from doca_py._fake.hw.process import Process
from doca_py._fake.hw.resource import Refused
from doca_py._fake.sim.lock import LOCK, atomically

MethodT = TypeVar("MethodT", bound=Callable[..., Any])

HOST_CALLS: Registry[type[HostCalls]] = Registry()
"""The part that has each modelled function."""


class HostRuntime(Protocol):
    """The backend around the driver."""

    @property
    def apps(self) -> Mapping[str, App]: ...

    @property
    def sinks(self) -> Mapping[str, Sink]: ...

    def block(self, done: Callable[[], object], what: object) -> None:
        """Run the device until `done()`, inside a driver call."""

    def poll(self) -> bool:
        """Let the device run a little."""

    def let_finish(self, idle: Callable[[], bool]) -> None:
        """Run the device for a short while at most, until `idle()` and no kernel computes."""

    def advance(self) -> None:
        """As `poll`, for a call that programs repeat. It does nothing inside a wait."""


def unlocked(method: MethodT) -> MethodT:
    """Marks a host call that waits, calls back or is polled. It takes `LOCK` where it needs it."""
    method.__dict__["unlocked"] = True
    return method


def stops_kernels(method: MethodT) -> MethodT:
    """Marks a host call that ends kernels or their queues. Short work finishes first."""
    method.__dict__["stops_kernels"] = True
    return method


def _handle_checks(method: Callable[..., Any]) -> list[tuple[int, Callable[[Any], object]]]:
    """For each parameter that is annotated with a class of HostObject, its place and its check."""
    checks: list[tuple[int, Callable[[Any], object]]] = []
    for index, parameter in enumerate(method.__code__.co_varnames[: method.__code__.co_argcount]):
        hint = method.__annotations__.get(parameter, "")
        name = hint.removeprefix("Idle[").removesuffix("]")
        if isinstance(kind := method.__globals__.get(name), type) and issubclass(kind, HostObject):
            checks.append((index, kind.of if name == hint else kind.idle))
    return checks


def _host_call(name: str, method: Callable[..., Any]) -> Callable[..., Any]:
    is_unlocked, stops = "unlocked" in method.__dict__, "stops_kernels" in method.__dict__
    declared, checks = getattr(Driver, name), _handle_checks(inspect.unwrap(method))
    count = declared.__code__.co_argcount

    @functools.wraps(declared)
    def call(*args: Any, **keywords: Any) -> Any:
        if keywords or len(args) < count:
            args = inspect.signature(declared).bind(*args, **keywords).args
        try:
            for index, check in checks:
                check(args[index])
            if is_unlocked:
                return method(*args)
            if stops:
                args[0]._runtime.let_finish(lambda: True)
            with LOCK:
                return uninterrupted(method, *args)
        except StatusError as error:
            raise error.as_error(name) from None
        except Refused as refused:
            raise StatusError("DRIVER", str(refused)).as_error(name) from None

    call.__dict__["model"] = method
    return call


class HostCalls(Driver):
    """A part of the fake driver. Its C functions run under `LOCK`, and may raise StatusError."""

    _card: Card
    _runtime: HostRuntime
    _flexio_version: int | None = None

    def __init_subclass__(cls) -> None:
        for name, method in list(vars(cls).items()):
            if not name.startswith("_"):
                setattr(cls, name, _host_call(name, method))
                HOST_CALLS.add(name, cls)

    def _set_flexio_version(self, version: int) -> None:
        """FlexIO takes one version for the whole host process, from DOCA or from anyone else."""
        is_free = self._flexio_version in (None, version)
        require(is_free, "DRIVER", "flexio_version_set has been given another version before")
        self._flexio_version = version

    def _charge_copy(self, size: int) -> None:
        """Count the time of a blocking copy to or from the heap."""
        profile = self._card.profile
        seconds = profile.copy_latency + size / profile.blocking_copy_bandwidth
        self._card.scheduler.block_host(seconds)

    def _rpc(
        self,
        process: Process,
        function: Function,
        arguments: Sequence[int | bytes],
        fatal_status: str,
        timeout: float = math.inf,
    ) -> int:
        """Run an RPC to its end. After `timeout` of device time it fails, and the RPC runs on."""
        card, scheduler, point = self._card, self._card.scheduler, SyncPoint()
        call = Activation(process, "rpc", function, arguments, point)
        call.on_end = lambda call: call.release(point)

        def submit() -> float:
            require_alive(process, fatal_status)
            card.host.release(point)
            call.submit()
            return scheduler.clock() + timeout

        deadline = atomically(submit)
        self._runtime.block(lambda: call.has_ended() or scheduler.now > deadline, call)
        with LOCK:
            if call.outcome == "halted":
                require_alive(process, fatal_status)
                raise StatusError(fatal_status, f"{process.owner} was closed while {call} ran")
            if not call.has_ended() or call.clock() > deadline:
                process.diagnose()
                message = f"{call} has run for more than {timeout:g} s"
                raise StatusError("FLEXIO_STATUS_TIMEOUT", message)
            card.host.actor.acquire(point)
            scheduler.block_host(card.profile.rpc_latency)
        return call.result


def flexio_version(version: tuple[int, int]) -> int:
    return version[0] << 24 | version[1] << 16
