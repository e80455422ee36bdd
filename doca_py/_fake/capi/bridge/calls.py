"""One C call's arguments and results, as the marks of its declaration describe them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import Any

from doca_py._driver import declarations
from doca_py._driver.constants import CONSTANTS
from doca_py._driver.declarations import Function, Parameter
from doca_py._errors import DocaError
from doca_py._fake.abi.status import StatusError
from doca_py._fake.capi.bridge.values import Values


class Call:
    """`words` has one for each parameter, and then the address of a kernel's packed arguments.

    The caller's memory is in use until `memory` closes.
    """

    def __init__(
        self, values: Values, function: Function, words: Sequence[int], memory: ExitStack
    ) -> None:
        self._values, self._caller, self._handles = values, values.caller, values.handles
        self.function = function
        self._memory = memory
        self._kept: dict[str, ExitStack] = {}
        self._words = {each.name: words[index] for index, each in enumerate(function.parameters)}
        self._lengths = {
            each.marks["LENGTH"]: each for each in function.parameters if "LENGTH" in each.marks
        }
        self._outputs = [each for each in function.parameters if each.returned]
        for each in self._outputs:
            if not self._words[each.name] and "OPTIONAL" not in each.marks:
                raise self._invalid(f"{each.name} is NULL, and the call stores a result there")
        self.inputs = [self._input(each) for each in function.parameters if each.passed]
        if function.variadic and values.stub:
            self.inputs += values.apps.unpack(values.stub, words[len(function.parameters)])
        self.changed = values.changed
        self._subject = next(iter(values.pointers.values()), None)

    def finish(self, result: Any) -> int:
        """Store the driver's result where C wants it. Returns the C function's own result."""
        function = self.function
        count = len(self._outputs) + function.returns_value
        results = list(result) if count > 1 else [result] * count
        words = {"return": self._result(results.pop(0)) if function.returns_value else 0}
        for parameter, value in zip(self._outputs, results, strict=True):
            if self._words[parameter.name]:
                words[parameter.name] = self._store(parameter, value)
        self._settle_ownership(words)
        return words["return"]

    def _invalid(self, problem: str) -> DocaError:
        return StatusError("INVALID_VALUE", problem).as_error(self.function.name)

    def _settle_ownership(self, results: dict[str, int]) -> None:
        handles = self._handles
        if "ALIAS" in self.function.marks and results["return"] and self._subject:
            handles.at(results["return"]).original = self._subject
        for name, memory in self._kept.items():
            holder = results.get(name) or self._words[name]
            handles.at(holder).on_free.append(memory.pop_all().close)
        for parameter in self.function.parameters:
            if pointer := self._values.pointers.get(parameter.name):
                if holder := results.get(parameter.marks.get("KEPT", ""), 0):
                    handles.at(holder).hold(pointer)
                if "RELEASED" in parameter.marks:
                    handles.free(pointer.original)

    def _input(self, parameter: Parameter) -> Any:
        word, marks = self._words[parameter.name], parameter.marks
        if "BLOB" in marks:
            return self._caller.read(word, self._length(parameter.name)) if word else b""
        if "HANDLES" in marks:
            item = parameter._replace(type=parameter.type.removesuffix("*"))
            places = range(word, word + 8 * self._length(parameter.name), 8)
            return [self._values.decode(item, self._caller.read_integer(at, 8)) for at in places]
        if parameter.type in declarations.callbacks():
            return self._callback(declarations.callbacks()[parameter.type], word)
        if not word and "*" in parameter.type:
            return None
        if size := marks.get("BUFFER") or marks.get("WRITABLE"):
            return self._buffer(parameter, word, self._words[size])
        if "BYTES" in marks:
            return self._values.read_bytes(parameter.type, word)
        if "ATTR" in marks:
            return self._attributes(parameter, word)
        if "LISTED" in marks:
            pointer = self._handles.at(word, f"{self._values.kind(parameter.type)} list")
            self._values.pointers[parameter.name] = pointer
            return pointer.target
        return self._values.decode(parameter, word)

    def _buffer(self, parameter: Parameter, address: int, size: int) -> memoryview | int:
        marks = parameter.marks
        if "UNREAD" in marks:
            return address
        if "KEPT" in marks:
            kept = self._kept[marks["KEPT"]] = self._memory.enter_context(ExitStack())
            return kept.enter_context(self._caller.share(address, size))
        return self._memory.enter_context(self._caller.borrow(address, size, "WRITABLE" in marks))

    def _attributes(self, parameter: Parameter, address: int) -> dict[str, Any]:
        members = self._values.read_struct(parameter.type, address)
        if self._values.kind(parameter.type) == "flexio_mem":
            # Which member of the union is meant depends on the kind of memory.
            address = members.pop("haddr", 0)
            if members.setdefault("mem_type", 0) == CONSTANTS["FLEXIO_MEMTYPE_HOST"] and address:
                del members["daddr"]
                size, writes = self._words["buff_bsize"], parameter.name == "dst"
                borrowed = self._caller.borrow(address, size, writes)
                members["haddr"] = self._memory.enter_context(borrowed)
        return members

    def _callback(self, prototype: Function, word: int) -> Callable[..., None] | None:
        if (function := self._caller.callback(word)) is None:
            return None
        values = self._values

        def callback(*arguments: Any) -> None:
            pairs = zip(prototype.parameters, arguments, strict=True)
            function([values.encode(parameter.type, value) for parameter, value in pairs])

        return callback

    def _result(self, value: Any) -> int:
        marks, c_type = self.function.marks, self.function.result
        if "LIST" in marks:
            return self._new_list("return", c_type, value)
        if "SIZED" in marks:
            return self._handles.keep(value, self._subject) if value else 0
        return self._values.encode(c_type, value, self._subject, "NEW" in marks)

    def _store(self, parameter: Parameter, value: Any) -> int:
        """Write an out-parameter. Returns the word that was written, if it is just one."""
        name, marks, values = parameter.name, parameter.marks, self._values
        address, c_type = self._words[name], parameter.type.removesuffix("*").strip()
        if "TEXT" in marks:
            self._store_text(parameter, value.encode(errors="surrogateescape"))
        elif "BYTES" in marks:
            self._caller.write(address, bytes(value))
        elif "ARRAY" in marks:
            size = values.size(c_type)
            self._caller.write(address, b"".join(v.to_bytes(size, "little") for v in value))
        elif isinstance(value, dict) and not c_type.endswith("*"):
            values.write_struct(c_type, address, value, self._subject)
        else:
            word = self._word(parameter, c_type, value)
            self._caller.write_integer(address, values.size(c_type), word)
            return word
        return 0

    def _word(self, parameter: Parameter, c_type: str, value: Any) -> int:
        if "ADDRESS" in parameter.marks:
            return int(value)
        if "EXPORT" in parameter.marks:
            self._set_length(parameter.name, len(value))
            return self._handles.keep(value, self._subject)
        if "LIST" in parameter.marks:
            return self._new_list(parameter.name, c_type, value)
        return self._values.encode(c_type, value, self._subject, "NEW" in parameter.marks)

    def _store_text(self, parameter: Parameter, text: bytes) -> None:
        # Where the capacity is a constant of the SDK, callers must offer that much.
        needed = self._values.abi.values.get(parameter.marks["TEXT"], 0)
        room = self._length(parameter.name) if parameter.name in self._lengths else needed
        if room < (least := max(needed, len(text) + 1)):
            raise self._invalid(f"{parameter.name} has {room} bytes, and needs {least}")
        self._caller.write_text(self._words[parameter.name], text, room)
        self._set_length(parameter.name, len(text))

    def _new_list(self, name: str, c_type: str, targets: Sequence[Any]) -> int:
        kind = self._values.kind(c_type)
        pointer = self._handles.new(f"{kind} list", targets)
        for index, target in enumerate(targets):
            item = self._values.encode(f"struct {kind} *", target, pointer)
            self._caller.write_integer(pointer.address + 8 * index, 8, item)
        self._set_length(name, len(targets))
        return pointer.address

    def _length(self, name: str) -> int:
        parameter = self._lengths[name]
        word = self._words[parameter.name]
        if parameter.type.endswith("*"):
            return self._caller.read_integer(word, self._values.size(parameter.type[:-1]))
        return word

    def _set_length(self, name: str, length: int) -> None:
        parameter = self._lengths.get(name)
        if parameter and parameter.type.endswith("*") and self._words[parameter.name]:
            size = self._values.size(parameter.type[:-1])
            self._caller.write_integer(self._words[parameter.name], size, length)
