"""What a host handle points to."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from operator import attrgetter
from typing import Annotated, Any, TypeVar

from doca_py._driver.interface import Handle
from doca_py._fake.abi.status import StatusError
from doca_py._fake.hw.activation import Activation
from doca_py._fake.hw.card import Card
from doca_py._fake.hw.resource import Resource
from doca_py._fake.report.rule import Fault

ObjectT = TypeVar("ObjectT", bound="HostObject")
Idle = Annotated[ObjectT, "not started"]
"""Annotates the handle of a call that configures an object, which must come before its start."""


class HostObject(Resource):
    """It cannot be destroyed while another object depends on it."""

    def __init__(self, card: Card, *parents: HostObject) -> None:
        super().__init__(card.handles.count(self.kind))
        self.card = card
        self.alive = True
        self.dependents: dict[HostObject, None] = {}
        self._parents: list[HostObject] = []
        for parent in parents:
            self.depend_on(parent)

    @classmethod
    def from_device(cls: type[ObjectT], caller: Activation, handle: int) -> ObjectT:
        """The object of this class behind a device handle, or a `bad-handle` fault."""
        target, process = caller.card.handles.live.get(handle, (None, None))
        if not isinstance(target, cls) or process not in (caller.process, None):
            why = caller.card.handles.explain(handle, cls, caller.process)
            hint = caller.card.handles.cure(handle)
            raise Fault("bad-handle", f"the {cls.kind} handle {handle:#x} {why}", hint=hint)
        target.check_use(caller)
        return target

    def check_use(self, caller: Activation) -> None:
        """Device code has passed its handle to a call."""

    @classmethod
    def of(cls: type[ObjectT], handle: Handle) -> ObjectT:
        """The live object of this class behind a host handle."""
        if isinstance(handle, cls):
            if handle.alive:
                return handle
            raise StatusError("INVALID_VALUE", f"{handle} has been destroyed")
        if handle is None:
            raise StatusError("INVALID_VALUE", f"the {cls.kind} is NULL")
        given = str(handle) if isinstance(handle, HostObject) else f"a {type(handle).__name__}"
        raise StatusError("INVALID_VALUE", f"the {cls.kind} argument is {given}")

    @classmethod
    def idle(cls, handle: Handle) -> None:
        cls.of(handle).require_not_started()

    @classmethod
    def constructor(cls) -> Callable[..., Any]:
        """The host call that takes what `__init__` does, or what follows its `card`."""
        if cls.__init__.__code__.co_varnames[1] == "card":
            return lambda driver, *numbers: cls(driver._card, *numbers)
        return wraps(cls.__init__)(lambda driver, *args: cls(*args))

    @classmethod
    def getter(cls, *paths: str) -> Callable[..., Any]:
        """The host call that takes a handle, and gives these attributes. A path may have dots."""
        read = attrgetter(*paths)
        return lambda driver, handle: read(cls.of(handle))

    @classmethod
    def setter(cls, name: str) -> Callable[..., None]:
        """The host call that takes a handle, and any value for this attribute."""
        return lambda driver, handle, value: setattr(cls.of(handle), name, value)

    @classmethod
    def method(cls, path: str, *first: object) -> Callable[..., Any]:
        """The host call that takes a handle, and calls this method with `first` and any numbers."""
        find = attrgetter(path)
        return lambda driver, handle, *numbers: find(cls.of(handle))(*first, *numbers)

    @classmethod
    def destructor(cls) -> Callable[..., None]:
        """The host call that destroys one, and does nothing for NULL, as many of FlexIO's do."""
        return lambda driver, handle: None if handle is None else cls.of(handle).destroy()

    @classmethod
    def alias(cls) -> Callable[..., Any]:
        """The host call that takes a handle, and gives it back as another C type."""
        return lambda driver, handle: cls.of(handle)

    @classmethod
    def constant(cls, value: object) -> Callable[..., Any]:
        """The host call that takes a handle, and always gives this value."""

        def answer(driver: object, handle: Handle) -> object:
            cls.of(handle)
            return value

        return answer

    def depend_on(self, parent: HostObject) -> None:
        if self not in parent.dependents:
            parent.dependents[self] = None
            self._parents.append(parent)

    def stop_depending_on(self, parent: HostObject) -> None:
        if self in parent.dependents:
            del parent.dependents[self]
            self._parents.remove(parent)

    def require_started(self, status: str = "BAD_STATE") -> None:
        if not self.started:
            raise StatusError(status, f"{self} is not started")

    def require_not_started(self, status: str = "BAD_STATE") -> None:
        if self.started:
            raise StatusError(status, f"{self} is already started")

    def require_unused(self, status: str = "IN_USE") -> None:
        for user in self.dependents:
            raise StatusError(status, f"{self} is still used by {user}, created at {user.origin}")

    def destroy(self, status: str = "IN_USE") -> None:
        """End its life, or refuse with `status` while it has dependents."""
        self.require_unused(status)
        self.alive = self.started = False
        for parent in self._parents:
            del parent.dependents[self]
        self._parents.clear()
        self.card.retire(self)
