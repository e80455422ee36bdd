"""Python for the Data Path Accelerator (DPA) of NVIDIA BlueField cards.

The names in `__init__.pyi` are the whole public API. Each is imported on first use, so that
importing the package, as pytest does in every project where it is installed, costs next to nothing.
"""

import builtins as _builtins
from importlib import import_module as _import_module

with _builtins.open(f"{__path__[0]}/__init__.pyi", encoding="utf-8") as _stub:
    _HOMES = {words[3]: words[1] for words in map(str.split, _stub) if words[:1] == ["from"]}

__all__ = sorted(_HOMES)


def __getattr__(name: str) -> object:
    if name == "__version__":
        return _import_module("importlib.metadata").version("doca-py")
    if name not in _HOMES:
        raise AttributeError(f"module 'doca_py' has no attribute {name!r}")
    from doca_py._public import public

    value = globals()[name] = public(getattr(_import_module(_HOMES[name]), name))
    return value


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
