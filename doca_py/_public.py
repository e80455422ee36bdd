"""What makes public names look right: their module, and hints that can be resolved."""

from __future__ import annotations

from importlib import import_module
from typing import Any, TypeVar, get_type_hints

T = TypeVar("T")


def public(thing: T) -> T:
    """Reprs and tracebacks then show the name that users write, and not a private module."""
    if thing.__module__ != "doca_py":
        if isinstance(thing, type) and thing.__annotations__:
            # Annotations are looked up in the class's module, so resolve them before it changes.
            hints = get_type_hints(thing)
            thing.__annotations__ = {name: hints[name] for name in thing.__annotations__}
        thing.__module__ = "doca_py"
    return thing


class HintsFrom:
    """Stands for a slow module that only annotations name. `get_type_hints` then imports it."""

    def __init__(self, module: str) -> None:
        self._module = module

    def __getattr__(self, name: str) -> Any:
        return getattr(import_module(self._module), name)
