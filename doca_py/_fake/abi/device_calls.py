"""The registry of library functions that kernels can call."""

from __future__ import annotations

from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING, TypeVar

from doca_py._fake.report.rule import Fault

if TYPE_CHECKING:
    from doca_py._fake.cpu.hart import Hart
    from doca_py._fake.cpu.platform import Stop

Handler = Callable[["Hart"], "int | Stop | None"]

HandlerT = TypeVar("HandlerT", bound="Handler")

# Imported in this order, and only until a name is found, since most kernels need few of them.
_MODULES = (
    "doca_py._fake.doca.dpa.thread_calls",
    "doca_py._fake.doca.dpa.event_calls",
    "doca_py._fake.doca.dpa.completion_calls",
    "doca_py._fake.doca.dpa.copy_calls",
    "doca_py._fake.doca.dpa.log",
    "doca_py._fake.doca.comms",
    "doca_py._fake.flexio.device",
)

_handlers: dict[str, Handler] = {}


def device_call(*names: str) -> Callable[[HandlerT], HandlerT]:
    """Register a handler under these C names, or else under its own.

    It takes the hart, whose `owner` is the Activation, and may raise Fault.
    """

    def register(function: HandlerT) -> HandlerT:
        _handlers.update(dict.fromkeys(names or [function.__name__], function))
        return function

    return register


def is_modelled(name: str) -> bool:
    for module in _MODULES:
        if name in _handlers:
            break
        import_module(module)
    return name in _handlers


def handler(name: str) -> Handler:
    def refuse(hart: Hart) -> None:
        raise Fault("not-modelled", f"{name} is not in the program, and the fake does not model it")

    return _handlers[name] if is_modelled(name) else refuse
