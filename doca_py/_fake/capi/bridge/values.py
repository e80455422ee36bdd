"""Converts one value between C and the fake's driver, by its C type."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from doca_py._driver import declarations
from doca_py._driver.declarations import USER_DATA, Parameter
from doca_py._fake.capi.bridge.abi import Abi
from doca_py._fake.capi.bridge.caller import Apps, Caller
from doca_py._fake.capi.bridge.handles import Handles, Pointer

_APPS = ("struct doca_dpa_app", "struct flexio_app")
_FUNCTIONS = ("doca_dpa_func_t", "flexio_func_t")


class Values:
    """Serves one call of `function`, and notes what the call was given."""

    def __init__(
        self, abi: Abi, caller: Caller, handles: Handles, apps: Apps, function: str
    ) -> None:
        self.abi, self.caller, self.handles, self.apps = abi, caller, handles, apps
        self._function = function
        self.pointers: dict[str, Pointer] = {}
        """The handles, by the name of their parameter or member."""
        self.changed: list[Pointer] = []
        """Those that are not const."""
        self.stub = 0
        """The host stub of the kernel."""

    def kind(self, c_type: str) -> str:
        """The tag of a struct."""
        return self.abi.resolve(c_type)[0].partition(" ")[2]

    def size(self, c_type: str) -> int:
        base, stars = self.abi.resolve(c_type)
        return 8 if stars or base == USER_DATA else self.abi.integer(base)[0]

    def decode(self, parameter: Parameter, word: int) -> Any:
        base, stars = self.abi.resolve(parameter.type)
        if base == USER_DATA:
            return (self.caller.read_integer(word, 8) if word else None) if stars else word
        if not stars:
            size, signed = self.abi.integer(base)
            value = int.from_bytes(word.to_bytes(8, "little")[:size], "little", signed=signed)
            return self.abi.to_fake(self._function, parameter.name, base, value)
        if not word or base == "pthread_t":  # the fake starts no thread in the caller
            return None
        if base == "char":
            return self.caller.read_string(word).decode(errors="surrogateescape")
        if base in _APPS:
            return self.apps.app(word)
        if base in _FUNCTIONS:
            self.stub = word
            return self.apps.function(word)
        if base == "FILE":
            return self.caller.file(word)
        pointer = self.pointers[parameter.name] = self.handles.at(word, self.kind(base))
        if not parameter.type.startswith("const"):
            self.changed.append(pointer)
        return pointer.target

    def encode(
        self, c_type: str, value: Any, holder: Pointer | None = None, new: bool = False
    ) -> int:
        """A value as one word. Unless it is `new`, what it points to lasts as long as `holder`."""
        base, stars = self.abi.resolve(c_type)
        if value is None:
            return 0
        if not stars:
            return self.abi.from_fake(base, value)
        if base == "char":
            return self.handles.keep(value.encode(errors="surrogateescape") + b"\0", holder)
        if base in _APPS + _FUNCTIONS:
            return self.apps.address(value)
        kind = self.kind(base)
        pointer = self.handles.new(kind, value) if new else self.handles.of(kind, value, holder)
        pointer.is_owned |= new
        if base in declarations.structs():
            # Callers read some members of this handle, which the fake's object has as attributes.
            names = (each.name for each in declarations.structs()[base])
            members = {name: getattr(value, name) for name in names if hasattr(value, name)}
            self.write_struct(base, pointer.address, members, pointer)
        return pointer.address

    def read_struct(self, c_type: str, address: int) -> dict[str, Any]:
        """The members that are not zero."""
        self.abi.check_struct(self.caller, self.abi.resolve(c_type)[0], address)
        members: dict[str, Any] = {}
        for member, place in self._members(c_type, address):
            if member.type in declarations.structs():
                members[member.name] = self.read_struct(member.type, place)
            elif word := self.caller.read_integer(place, self.size(member.type)):
                members[member.name] = self.decode(member, word)
        return members

    def write_struct(
        self, c_type: str, address: int, members: Mapping[str, Any], holder: Pointer | None = None
    ) -> None:
        for member, place in self._members(c_type, address):
            if member.name in members:
                word = self.encode(member.type, members[member.name], holder)
                self.caller.write_integer(place, self.size(member.type), word)

    def read_bytes(self, c_type: str, address: int) -> bytes:
        """The array that a struct ends in."""
        *lengths, (array, place) = self._members(c_type, address)
        if lengths:
            [(length, where)] = lengths
            size = self.caller.read_integer(where, self.size(length.type))
        else:
            item, count = array.type.removesuffix("]").split("[")
            size = self.size(item) * int(count)
        return self.caller.read(place, size)

    def _members(self, c_type: str, address: int) -> list[tuple[Parameter, int]]:
        """Each declared member that this SDK has, with its address."""
        base, _ = self.abi.resolve(c_type)
        offsets, declared = self.abi.offsets[base], declarations.structs()[base]
        return [(each, address + offsets[each.name]) for each in declared if each.name in offsets]
