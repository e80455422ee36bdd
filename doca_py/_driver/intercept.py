"""Wrapping a driver's calls, for traces and injected faults. It costs nothing while unused."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

Around = Callable[..., Any]
"""Called as `around(function_name, call, *args)` in place of `call(*args)`."""

_PREFIXES = ("doca_", "flexio_", "ibv_", "mlx5dv_")


def function_names(driver: object) -> list[str]:
    """The C functions that a driver has methods for."""
    return [name for name in dir(driver) if name.startswith(_PREFIXES)]


class _Chain:
    """Stands in for one driver method, and runs its wrappers, the newest outermost."""

    def __init__(self, name: str, method: Callable[..., Any]) -> None:
        self.name = name
        self.method = method
        self.wrappers: list[Around] = []

    def __call__(self, *args: Any, **keywords: Any) -> Any:
        call = partial(self.method, **keywords)
        for around in tuple(self.wrappers):
            call = partial(around, self.name, call)
        return call(*args)


def intercept(driver: object, around: Around, names: Iterable[str]) -> Callable[[], None]:
    """Route the named calls through `around`, until the returned function is called."""
    chains = []
    for name in names:
        method = getattr(driver, name)
        chain = method if isinstance(method, _Chain) else _Chain(name, method)
        chain.wrappers.append(around)
        setattr(driver, name, chain)
        chains.append(chain)

    def remove() -> None:
        while chains:
            chain = chains.pop()
            chain.wrappers.remove(around)
            if not chain.wrappers:
                setattr(driver, chain.name, chain.method)

    return remove
