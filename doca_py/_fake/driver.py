"""The fake's driver, which takes its methods from the parts that `abi/parts.py` lists."""

from __future__ import annotations

from types import MethodType
from typing import Any

from doca_py._driver.intercept import function_names
from doca_py._driver.interface import SINCE, Driver
from doca_py._errors import BackendError
from doca_py._fake.abi.device_calls import DECLARED, handler_of
from doca_py._fake.abi.host_calls import HOST_CALLS, HostCalls, HostRuntime
from doca_py._fake.hw.card import Card


class FakeDriver(HostCalls):
    def __init__(self, card: Card, runtime: HostRuntime) -> None:
        self._card = card
        self._runtime = runtime
        card.library = handler_of
        for name, since in SINCE.items():
            if card.release < since:
                setattr(self, name, MethodType(getattr(Driver, name), self))

    def _lacks(self, name: str) -> BackendError:
        if self._card.release < SINCE.get(name, (0, 0)):
            return BackendError(f"{name} is not available: DOCA {self._card.release} lacks it")
        return BackendError(f"{name} is not available: the fake does not model it")


class _Placeholder:
    """Stands for a method until its first use, which mixes its whole part into the driver."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __get__(self, driver: FakeDriver | None, owner: type) -> Any:
        part = HOST_CALLS.get(self._name)
        members = vars(part) if part else {self._name: getattr(Driver, self._name)}
        # In this order helpers come first, since another thread may call a method at once.
        for name in sorted(members):
            if not name.startswith("__"):
                setattr(FakeDriver, name, members[name])
        return getattr(driver or owner, self._name)


for _name in function_names(Driver):
    setattr(FakeDriver, _name, _Placeholder(_name))


def is_modelled(name: str) -> bool:
    """Whether device code can call this function on the fake."""
    return name in DECLARED
