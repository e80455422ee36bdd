"""An entry point of a built program."""

from __future__ import annotations

from doca_py._fake.report.location import SourceLocation
from doca_py._program.rv64.image import Image


class Function:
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

    def entry(self, who: object = None) -> SourceLocation:
        """Its first line, and not that of a callee which was inlined there."""
        return SourceLocation(self.image, self.address, who, self.image.locate(self.address)[-1:])

    def __repr__(self) -> str:
        return f"<fake kernel {self.name}>"
