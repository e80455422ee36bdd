"""A built program as the fake's driver takes it."""

from __future__ import annotations

from doca_py._driver.interface import Handle
from doca_py._fake.abi.objects import Refusal
from doca_py._fake.hw.card import Engine
from doca_py._fake.report.reporter import Site
from doca_py._program.rv64.image import Image
from doca_py._program.types.interface import ProgramInterface


def flexio_version(version: tuple[int, int]) -> int:
    return version[0] << 24 | version[1] << 16


def set_flexio_version(engine: Engine, version: int) -> None:
    """FlexIO takes one version for the whole host process, from DOCA or from anyone else."""
    if engine.flexio_version not in (None, version):
        raise Refusal("DRIVER", "flexio_version_set has been given another version before")
    engine.flexio_version = version


class Function:
    """What stands for a `doca_dpa_func_t *` or a `flexio_func_t *`."""

    def __init__(self, image: Image, name: str) -> None:
        self.image = image
        self.name = name
        self.signature = image.interface.kernel(name)
        self.address = image.functions[name]
        self.types = [parameter.type for parameter in self.signature.parameters]
        self.packed_size = 0
        """The bytes that its arguments take, laid out as the members of a struct."""
        for each in self.types:
            self.packed_size += -self.packed_size % each.alignment + each.size

    def entry(self, who: object = None) -> Site:
        """Its first line, and not that of a callee which was inlined there."""
        return Site(self.image, self.address, who, self.image.locate(self.address)[-1:])

    def __repr__(self) -> str:
        return f"<fake kernel {self.name}>"


class App:
    """A LoadedProgram, and also the handle of its app."""

    def __init__(self, image: Image, name: str) -> None:
        self.image = image
        self.app_name = name
        self._functions: dict[str, Function] = {}

    @staticmethod
    def of(handle: Handle) -> App:
        if not isinstance(handle, App):
            raise Refusal("INVALID_VALUE", "the app argument is not a loaded program")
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

    def kernel(self, handle: Handle, kind: str = "", arguments: int | None = None) -> Function:
        """The function behind a handle, which must be this app's, of this `kind` if any."""
        if not isinstance(handle, Function):
            raise Refusal("INVALID_VALUE", "the function argument is not a kernel")
        if handle.image is not self.image and handle.image.key != self.image.key:
            raise Refusal("DRIVER", f"{handle.name} is a kernel of another program")
        if kind and handle.signature.kind != kind:
            raise Refusal("DRIVER", f"{handle.name} is not marked __dpa_{kind}__")
        if arguments is not None and arguments != len(handle.types):
            raise Refusal("INVALID_VALUE", f"{handle.signature} was given {arguments} arguments")
        return handle
