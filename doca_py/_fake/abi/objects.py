"""What the fake's host objects and host calls have in common."""

from __future__ import annotations

import functools
import os
import sys
from collections.abc import Callable
from types import FrameType
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

from doca_py._driver.interface import Driver, Handle
from doca_py._driver.interrupts import uninterrupted
from doca_py._driver.status import doca_error
from doca_py._errors import DocaError
from doca_py._fake.hw.card import LOCK, Engine
from doca_py._fake.sim.lock import atomically

if TYPE_CHECKING:
    from doca_py._fake.doca.dpa.context import Context
    from doca_py._fake.runtime import FakeRuntime

ObjectT = TypeVar("ObjectT", bound="HostObject")
MethodT = TypeVar("MethodT", bound=Callable[..., Any])

_PACKAGE = os.path.dirname(os.path.dirname(os.path.dirname(__file__))) + os.sep


class Refusal(Exception):
    """Raised inside a host call, which then fails with a DocaError that names the function.

    `status` is a whole name such as "FLEXIO_STATUS_TIMEOUT" or "ENOMEM", or DOCA's without its
    prefix. FlexIO and verbs calls turn DOCA's into their own.
    """

    def __init__(self, status: str, detail: str) -> None:
        super().__init__(status, detail)
        self.status = status
        self.detail = detail

    def as_error(self, function: str) -> DocaError:
        name = self.status
        if function.startswith("doca_"):
            name = f"DOCA_ERROR_{name}"
        elif function.startswith("flexio_") and not name.startswith("FLEXIO_"):
            name = "FLEXIO_STATUS_FAILED"
        elif function.startswith("ibv_") and not name.startswith("E"):
            name = "EBUSY" if name == "IN_USE" else "EINVAL"
        return doca_error(function, name, self.detail)


def require(condition: object, status: str, detail: str) -> None:
    if not condition:
        raise Refusal(status, detail)


def require_range(name: str, value: int, lowest: int, highest: int) -> None:
    if not lowest <= value <= highest:
        raise Refusal("INVALID_VALUE", f"{name} is {value}, and must be from {lowest} to {highest}")


def user_frame() -> tuple[FrameType | None, int]:
    """The innermost frame outside doca_py, and its `stacklevel` as the caller sees it."""
    frame: FrameType | None = sys._getframe(1)
    level = 1
    while frame is not None and frame.f_code.co_filename.startswith(_PACKAGE):
        frame = frame.f_back
        level += 1
    return frame, level


def script_line() -> str:
    """Where the user's script is now, such as "script.py:12"."""
    frame, _ = user_frame()
    if frame is None or frame.f_globals.get("__name__") == "threading":
        return "a background thread of doca_py"
    return f"{os.path.basename(frame.f_code.co_filename)}:{frame.f_lineno}"


class Part:
    """Something that is described and halted with a process, while it is in `Process.members`."""

    __slots__ = ()

    def describe(self) -> list[str]:
        """Its lines in `device.describe()`."""
        return []

    def wait_failed(self) -> None:
        """Report what may be why a host wait has ended in vain."""

    def halt(self) -> None:
        """Stop its device code and drop its pending work, for good and with no finding."""


class HostObject(Part):
    """What a host handle points to. It cannot be destroyed while another depends on it."""

    kind: ClassVar[str]
    """What messages call it, such as "completion"."""
    handle_bits: ClassVar[int] = 64

    context: Context | None = None
    """Set where device code must have selected this context before it uses the object."""

    def __init__(self, engine: Engine, *parents: HostObject) -> None:
        self.engine = engine
        self.number = engine.handles.count(self.kind)
        self.origin = script_line()
        self.alive = True
        self.started = False
        self.device_handles: dict[object, int] = {}
        self.dependents: dict[HostObject, None] = {}
        self._parents: list[HostObject] = []
        for parent in parents:
            self.depend_on(parent)

    def __str__(self) -> str:
        return f"{self.kind} {self.number}"

    def __repr__(self) -> str:
        return f"<fake {self}>"

    def with_origin(self) -> str:
        return f"{self} (created at {self.origin})"

    @classmethod
    def of(cls: type[ObjectT], handle: Handle) -> ObjectT:
        """The live object of this class behind a host handle."""
        if isinstance(handle, cls):
            if handle.alive:
                return handle
            raise Refusal("INVALID_VALUE", f"{handle} has been destroyed")
        if handle is None:
            raise Refusal("INVALID_VALUE", f"the {cls.kind} is NULL")
        given = str(handle) if isinstance(handle, HostObject) else f"a {type(handle).__name__}"
        raise Refusal("INVALID_VALUE", f"the {cls.kind} argument is {given}")

    def depend_on(self, parent: HostObject) -> None:
        if self not in parent.dependents:
            parent.dependents[self] = None
            self._parents.append(parent)

    def let_go(self, parent: HostObject) -> None:
        if self in parent.dependents:
            del parent.dependents[self]
            self._parents.remove(parent)

    def require_started(self, status: str = "BAD_STATE") -> None:
        if not self.started:
            raise Refusal(status, f"{self} is not started")

    def require_not_started(self, status: str = "BAD_STATE") -> None:
        if self.started:
            raise Refusal(status, f"{self} is already started")

    def require_unused(self, status: str = "IN_USE") -> None:
        for user in self.dependents:
            raise Refusal(status, f"{self} is still used by {user}, created at {user.origin}")

    def destroy(self, status: str = "IN_USE") -> None:
        """End its life, or refuse with `status` while it has dependents."""
        self.require_unused(status)
        self.alive = self.started = False
        for parent in self._parents:
            del parent.dependents[self]
        self._parents.clear()
        self.engine.handles.retire(self)


def blocking(method: MethodT) -> MethodT:
    """Marks a host call that waits or is polled, and takes `LOCK` itself where it needs it."""
    method.__dict__["blocks"] = True
    return method


def _host_call(name: str, method: Callable[..., Any]) -> Callable[..., Any]:
    blocks = "blocks" in method.__dict__

    @functools.wraps(method)
    def call(*args: Any, **keywords: Any) -> Any:
        try:
            if blocks:
                return method(*args, **keywords)
            with LOCK:
                bound = functools.partial(method, **keywords) if keywords else method
                return uninterrupted(bound, *args)
        except Refusal as refusal:
            raise refusal.as_error(name) from None

    return call


class HostCalls(Driver):
    """A part of the fake driver. Its C functions run under `LOCK`, and may raise Refusal."""

    _engine: Engine
    _runtime: FakeRuntime

    def _copy(self, size: int, copy: Callable[[], object]) -> None:
        """Make a blocking copy to or from the heap, which takes device time."""
        atomically(copy)
        profile = self._engine.profile
        self._runtime.elapse(profile.copy_latency + size / profile.blocking_copy_bandwidth)

    def __init_subclass__(cls) -> None:
        for name, method in list(vars(cls).items()):
            if name.startswith(("doca_", "flexio_", "ibv_")):
                setattr(cls, name, _host_call(name, method))
