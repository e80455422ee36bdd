"""Makes a public class or function report `doca_py` as its module."""

from __future__ import annotations

from typing import TypeVar, get_type_hints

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
