"""Makes a driver method out of a declaration: arguments in, a status checked, results out."""

from __future__ import annotations

import os
from collections.abc import Mapping
from contextlib import nullcontext
from typing import Any

from doca_py._driver.declarations import STATUS_TYPES, USER_DATA, Function, Parameter
from doca_py._errors import ArgumentTypeError, ArgumentValueError, Error
from doca_py._native import callbacks, kept
from doca_py._native.errors import Failures
from doca_py._native.ffi.module import Module
from doca_py._native.loader import Kernel


class HandleList(tuple[Any, ...]):
    """The handles in a C array, which is needed again to free it."""

    array: Any


class Call:
    """Calls one C function. cffi releases the GIL for as long as it runs."""

    def __init__(self, function: Function, module: Module, failures: Failures) -> None:
        self._function = function
        self._ffi = module.ffi
        self._lib = module.lib
        self._python_value = module.python_value
        self._failures = failures
        self._c_function = getattr(module.lib, function.name)
        # The compiled types, which are a variant's where the SDK has one.
        types = module.ffi.typeof(self._c_function).args
        self._types = {p.name: kind for p, kind in zip(function.parameters, types, strict=True)}
        self._passed = [each.name for each in function.parameters if each.passed]
        self._returned = [each for each in function.parameters if each.returned]
        self._lengths = {
            each.marks["LENGTH"]: each.name
            for each in function.parameters
            if "LENGTH" in each.marks
        }
        self._released = next((p.name for p in function.parameters if "RELEASED" in p.marks), None)
        self._entry_points = callbacks.entry_points(function, module)
        # A length may stand before what it measures.
        self._order = sorted(function.parameters, key=lambda each: "LENGTH" in each.marks)

    def __call__(self, *args: Any, **keywords: Any) -> Any:
        name = self._function.name
        given = dict(zip(self._passed, args, strict=False), **keywords)
        if len(args) + len(keywords) != len(self._passed) or set(given) != set(self._passed):
            raise ArgumentTypeError(f"{name} takes ({', '.join(self._passed)})")
        values: dict[str, Any] = dict.fromkeys(self._types)
        temporaries: list[Any] = []
        with callbacks.RaiseAfterwards():
            try:
                for each in self._order:
                    values[each.name] = self._argument(each, given, values, temporaries)
                return self._invoke(given, values)
            except (TypeError, ValueError, OverflowError, BufferError) as error:
                raise bad_argument(name, error) from None

    def _invoke(self, given: dict[str, Any], values: dict[str, Any]) -> Any:
        with kept.releasing(values[self._released]) if self._released else nullcontext():
            self._ffi.errno = 0
            result = self._c_function(*values.values())
            self._check(result)
        self._keep(given, values, result)
        return self._results(values, result)

    def _argument(
        self, parameter: Parameter, given: dict[str, Any], values: dict[str, Any], keep: list[Any]
    ) -> Any:
        kind, marks = self._types[parameter.name], parameter.marks
        if not parameter.passed:
            return self._hidden_argument(parameter, given, values)
        value = given[parameter.name]
        if size := marks.get("BUFFER") or marks.get("WRITABLE"):
            memory = host_memory(self._ffi, value, given[size], writable="WRITABLE" in marks)
            # It is this object that holds the buffer, and a cast would not.
            return memory if kind.item.kind == "void" else self._ffi.cast(kind, memory)
        if "BLOB" in marks:
            return self._ffi.from_buffer("uint8_t[]", value)
        if "BYTES" in marks:
            return self._struct_of_bytes(kind, value)
        if "HANDLES" in marks:
            handles = [self._plain(each, keep) for each in value]
            return self._ffi.new(f"{kind.item.cname}[]", handles)
        if parameter.type == USER_DATA:
            return self._ffi.new(f"{USER_DATA} *", {"u64": value})[0]
        if parameter.name in self._entry_points and value is not None:
            if not callable(value):
                raise TypeError(f"{parameter.name} must be callable, not {type(value).__name__}")
            return self._entry_points[parameter.name]
        if "LISTED" in marks and isinstance(value, HandleList):
            return value.array
        if "ATTR" in marks and value is not None:
            struct = self._ffi.new(kind)
            self._fill(struct[0], value, keep)
            return struct
        return self._plain(value, keep)

    def _hidden_argument(
        self, parameter: Parameter, given: dict[str, Any], values: dict[str, Any]
    ) -> Any:
        kind, marks = self._types[parameter.name], parameter.marks
        if capacity := marks.get("TEXT"):
            size = int(capacity) if capacity.isdigit() else getattr(self._lib, capacity)
            return self._ffi.new("char[]", size)
        if count := marks.get("ARRAY"):
            return self._ffi.new(f"{kind.item.cname}[]", given[count])
        if most := marks.get("MOST"):
            return self._ffi.new(kind, int(most))
        measured = values.get(marks.get("LENGTH", ""))
        if measured is not None and self._ffi.typeof(measured).kind == "array":
            return self._ffi.new(kind, len(measured)) if kind.kind == "pointer" else len(measured)
        return self._ffi.new(kind)

    def _plain(self, value: Any, keep: list[Any]) -> Any:
        if value is None:
            return self._ffi.NULL
        if isinstance(value, Kernel):
            return value.stub
        if isinstance(value, str | os.PathLike):
            text = os.fsencode(value)
            if b"\0" in text:
                raise ValueError("a C string cannot hold a NUL")
            keep.append(self._ffi.new("char[]", text))
            return keep[-1]
        return value

    def _struct_of_bytes(self, kind: Any, value: Any) -> Any:
        data = bytes(memoryview(value))
        struct = kind.item if kind.kind == "pointer" else kind
        *lengths, (name, array) = struct.fields
        if array.type.length is not None and len(data) != self._ffi.sizeof(array.type):
            raise ValueError(f"a {struct.cname} has {self._ffi.sizeof(array.type)} bytes")
        members = {length: len(data) for length, _ in lengths}
        items = -(-len(data) // self._ffi.sizeof(array.type.item))
        pointer = self._ffi.new(f"{struct.cname} *", {**members, name: [0] * items})
        self._ffi.memmove(getattr(pointer, name), data, len(data))
        return pointer if kind.kind == "pointer" else pointer[0]

    def _fill(self, struct: Any, members: Any, keep: list[Any]) -> None:
        kind = self._ffi.typeof(struct)
        if not isinstance(members, Mapping):
            raise TypeError(f"a {kind.cname} is given as a dict, not {type(members).__name__}")
        for name, value in members.items():
            if name not in dict(kind.fields):
                raise ValueError(f"{kind.cname} has no member {name!r} in this binding")
            if isinstance(value, Mapping):
                self._fill(getattr(struct, name), value, keep)
            else:
                setattr(struct, name, self._plain(value, keep))

    def _check(self, result: Any) -> None:
        function = self._function
        if function.result in STATUS_TYPES:
            if result:
                raise self._failures.of_status(function.name, result)
        elif "ERRNO" in function.marks:
            if result:
                code = self._ffi.errno if result == -1 else abs(result)
                raise self._failures.of_errno(function.name, code)
        elif "NONNULL" in function.marks and not result:
            raise self._failures.of_errno(function.name, self._ffi.errno)

    def _keep(self, given: dict[str, Any], values: dict[str, Any], result: Any) -> None:
        if "ALIAS" in self._function.marks and result:
            kept.alias(result, *values.values())
        for each in self._function.parameters:
            if name := each.marks.get("KEPT"):
                holder = values.get(name, result)
                if any(name == output.name for output in self._returned):
                    holder = holder[0]
                value = (given if each.name in self._entry_points else values)[each.name]
                kept.keep(holder, (self._function.name, each.name), value)

    def _results(self, values: dict[str, Any], result: Any) -> Any:
        function = self._function
        results = [self._output(each, values) for each in self._returned]
        if "LIST" in function.marks:
            results.insert(0, _listed(result, values[self._lengths["return"]][0]))
        elif measure := function.marks.get("SIZED"):
            size = getattr(self._lib, measure)(*values.values()) if result else 0
            results.insert(0, bytes(self._ffi.buffer(result, size)))
        elif function.returns_value:
            results.insert(0, self._python_value(result))
        if len(results) > 1:
            return tuple(results)
        return results[0] if results else None

    def _output(self, parameter: Parameter, values: dict[str, Any]) -> Any:
        value, marks = values[parameter.name], parameter.marks
        if "TEXT" in marks:
            return os.fsdecode(self._ffi.string(value))
        if "ARRAY" in marks:
            return list(value)
        if "ADDRESS" in marks:
            return int(self._ffi.cast("uintptr_t", value[0]))
        if "EXPORT" in marks:
            return bytes(self._ffi.buffer(value[0], values[self._lengths[parameter.name]][0]))
        if "LIST" in marks:
            return _listed(value[0], values[self._lengths[parameter.name]][0])
        if "BYTES" in marks:
            return bytes(self._ffi.buffer(value))
        return self._python_value(value[0])


def host_memory(ffi: Any, buffer: Any, size: int, *, writable: bool) -> Any:
    memory = ffi.from_buffer(buffer, require_writable=writable)
    if size > len(memory):
        raise ValueError(f"{size} bytes do not fit a buffer of {len(memory)}")
    return memory


def _listed(array: Any, count: int) -> HandleList:
    handles = HandleList(array[index] for index in range(count))
    handles.array = array
    return handles


def bad_argument(function: str, error: Exception) -> Error:
    kind = ArgumentTypeError if isinstance(error, TypeError) else ArgumentValueError
    return kind(f"{function}: {error}")
