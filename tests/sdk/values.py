"""Converts one value between C and the fake's driver, by its C type."""

from doca_py._driver import declarations
from doca_py._driver.declarations import USER_DATA
from tests.sdk.abi import PADDING
from tests.sdk.misuse import Misuse

_APPS = ("struct doca_dpa_app", "struct flexio_app")
_FUNCTIONS = ("doca_dpa_func_t", "flexio_func_t")


def _tag(base):
    return base.partition(" ")[2]


class Values:
    """Serves one call, and notes what the call was given."""

    def __init__(self, bridge, function):
        self._abi, self._caller = bridge.abi, bridge.caller
        self._handles, self._apps = bridge.handles, bridge.apps
        self._function = function
        self.pointers = {}
        """The handles, by the name of their parameter or member."""
        self.changed = []
        """Those that are not const."""
        self.stub = None
        """The host stub of the kernel."""

    def size(self, c_type):
        base, stars = self._abi.resolve(c_type)
        return 8 if stars or base == USER_DATA else self._abi.integer(base)[0]

    def decode(self, parameter, word):
        base, stars = self._abi.resolve(parameter.type)
        if base == USER_DATA:
            return (self._caller.read_integer(word, 8) if word else None) if stars else word
        if not stars:
            return self._decode_integer(parameter.name, base, word)
        if not word:
            return None
        if base == "char":
            return self._caller.read_string(word).decode(errors="surrogateescape")
        if base in _APPS:
            return self._apps.app(word)
        if base in _FUNCTIONS:
            self.stub = word
            return self._apps.function(word)
        if base == "FILE":
            return self._caller.file(word)
        pointer = self.pointers[parameter.name] = self._handles.at(word, _tag(base))
        if not parameter.type.startswith("const"):
            self.changed.append(pointer)
        return pointer.target

    def _decode_integer(self, name, base, word):
        size, signed = self._abi.integer(base)
        value = int.from_bytes(word.to_bytes(8, "little")[:size], "little", signed=signed)
        enum = self._abi.enum_of(self._function.name, name, base)
        if enum in (None, "doca_error"):
            return value
        try:
            return self._abi.to_published(enum, value)
        except ValueError as error:
            raise Misuse(f"{name}: {error}") from None

    def encode(self, c_type, value, holder=None, new=False):
        """A value as one word. Unless it is `new`, what it points to lasts as long as `holder`."""
        base, stars = self._abi.resolve(c_type)
        if not stars:
            is_enum = base.startswith("enum ")
            return self._abi.from_published(_tag(base), value) if is_enum else value
        if value is None:
            return 0
        if base == "char":
            return self._handles.keep(value.encode() + b"\0", holder)
        if base in _APPS + _FUNCTIONS:
            return self._apps.address(value)
        kind = _tag(base)
        pointer = self._handles.new(kind, value) if new else self._handles.of(kind, value, holder)
        if base in declarations.structs():
            # Callers read some members of this handle, which the fake's object has as attributes.
            names = (each.name for each in declarations.structs()[base])
            members = {name: getattr(value, name) for name in names if hasattr(value, name)}
            self.write_struct(base, pointer.address, members, pointer)
        return pointer.address

    def read_struct(self, c_type, address):
        """The members that are not zero."""
        base, _ = self._abi.resolve(c_type)
        if self._abi.is_padded(_tag(base)) and self._caller.read_integer(address, PADDING):
            raise Misuse(f"the caller did not zero the members of {base} that it does not know")
        members = {}
        for member, place in self._members(base, address):
            if member.type in declarations.structs():
                members[member.name] = self.read_struct(member.type, place)
            elif word := self._caller.read_integer(place, self.size(member.type)):
                members[member.name] = self.decode(member, word)
        return members

    def write_struct(self, c_type, address, members, holder=None):
        for member, place in self._members(c_type, address):
            if member.name in members:
                word = self.encode(member.type, members[member.name], holder)
                self._caller.write_integer(place, self.size(member.type), word)

    def read_bytes(self, c_type, address):
        """The array that a struct ends in."""
        *lengths, (array, place) = self._members(c_type, address)
        if lengths:
            [(length, where)] = lengths
            size = self._caller.read_integer(where, self.size(length.type))
        else:
            item, count = array.type.removesuffix("]").split("[")
            size = self.size(item) * int(count)
        return self._caller.read(place, size)

    def _members(self, c_type, address):
        """Each declared member that this release has, with its address."""
        base, _ = self._abi.resolve(c_type)
        offsets = {field.name: field.offset for field in self._abi.structs[_tag(base)]}
        declared = declarations.structs()[base]
        return [(each, address + offsets[each.name]) for each in declared if each.name in offsets]
