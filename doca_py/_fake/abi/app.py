"""A built program as the fake's driver takes it."""

from __future__ import annotations

from doca_py._driver.interface import Handle
from doca_py._fake.abi.status import StatusError
from doca_py._fake.hw.function import Function
from doca_py._program.rv64.image import Image
from doca_py._program.types.interface import ProgramInterface


class App:
    """A LoadedProgram, and also the handle of its app."""

    def __init__(self, image: Image, name: str) -> None:
        self.image = image
        self.app_name = name
        self._functions: dict[str, Function] = {}

    def __repr__(self) -> str:
        return f"<fake app {self.app_name}>"

    @staticmethod
    def of(handle: Handle) -> App:
        if not isinstance(handle, App):
            raise StatusError("INVALID_VALUE", "the app argument is not a loaded program")
        return handle

    @property
    def app(self) -> App:
        return self

    @property
    def interface(self) -> ProgramInterface:
        return self.image.interface

    def function(self, name: str) -> Function:
        if name not in self._functions:
            self._functions[name] = Function(self.image, name)
        return self._functions[name]


def kernel_of(
    image: Image, handle: Handle, kind: str = "", arguments: int | None = None
) -> Function:
    """The function behind a handle. It must be this program's, and of `kind` if that is given."""
    if not isinstance(handle, Function):
        raise StatusError("INVALID_VALUE", "the function argument is not a kernel")
    if handle.image is not image and handle.image.key != image.key:
        raise StatusError("DRIVER", f"{handle.name} is a kernel of another program")
    if kind and handle.signature.kind != kind:
        raise StatusError("DRIVER", f"{handle.name} is not marked __dpa_{kind}__")
    if arguments is not None and arguments != len(handle.types):
        raise StatusError("INVALID_VALUE", f"{handle.signature} was given {arguments} arguments")
    return handle
