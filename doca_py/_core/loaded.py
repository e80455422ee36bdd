"""A loaded program, as the C calls take it."""

from __future__ import annotations

from typing import Any

from doca_py import _arguments as arguments
from doca_py._program.types.structs import Struct
from doca_py._public import public
from doca_py._runtime import interface


@public
class LoadedProgram:
    """A program that is built for one device. It gives `device.driver` the app and the kernels."""

    def __init__(self, loaded: interface.LoadedProgram) -> None:
        self._loaded = loaded

    @property
    def app(self) -> Any:
        """What `doca_dpa_set_app` and `flexio_process_create` take."""
        return self._loaded.app

    @property
    def app_name(self) -> str:
        """The name by which `flexio_app_get` finds it."""
        return self._loaded.app_name

    def function(self, name: str) -> Any:
        """A kernel, for the calls that take a `doca_dpa_func_t *` or a `flexio_func_t *`."""
        return self._loaded.function(arguments.instance(name, str, "the kernel's name"))

    def struct(self, name: str) -> type[Struct]:
        """A struct or union of the C source as a class. The C calls take `bytes()` of one."""
        return self._loaded.interface.struct(arguments.instance(name, str, "the struct's name"))

    def __repr__(self) -> str:
        return f"<LoadedProgram {self.app_name}>"
