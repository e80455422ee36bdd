"""Turns one C call into a call of the fake's driver, as the marks of its declaration say."""

from doca_py._driver import declarations
from tests.sdk.values import Values


class Status(Exception):
    """Makes the C function return this status, given by name or as a number."""


class Call:
    def __init__(self, bridge, function, words):
        self._abi, self._caller, self._handles = bridge.abi, bridge.caller, bridge.handles
        self._function = function
        self._values = Values(bridge, function)
        self._words = {each.name: words[index] for index, each in enumerate(function.parameters)}
        self._lengths = {
            each.marks["LENGTH"]: each for each in function.parameters if "LENGTH" in each.marks
        }
        self._outputs = [each for each in function.parameters if each.returned]
        if not all(self._words[each.name] or "OPTIONAL" in each.marks for each in self._outputs):
            raise Status("DOCA_ERROR_INVALID_VALUE")
        self.inputs = [self._input(each) for each in function.parameters if each.passed]
        if function.variadic:
            self.inputs += bridge.apps.unpack(self._values.stub, words[len(function.parameters)])
        self.changed = self._values.changed
        self._subject = next(iter(self._values.pointers.values()), None)

    def finish(self, result):
        """Store the driver's result where C wants it. Returns the C function's own result."""
        function = self._function
        count = len(self._outputs) + function.returns_value
        results = list(result) if count > 1 else [result] * count
        words = {"return": self._result(results.pop(0)) if function.returns_value else 0}
        for parameter, value in zip(self._outputs, results, strict=True):
            if self._words[parameter.name]:
                words[parameter.name] = self._store(parameter, value)
        self._settle_ownership(words)
        return words["return"]

    def _settle_ownership(self, results):
        handles = self._handles
        if "ALIAS" in self._function.marks and results["return"] and self._subject:
            handles.at(results["return"]).original = self._subject
        for parameter in self._function.parameters:
            if pointer := self._values.pointers.get(parameter.name):
                if holder := results.get(parameter.marks.get("KEPT")):
                    handles.at(holder).hold(pointer)
                if "RELEASED" in parameter.marks:
                    handles.free(pointer.original)

    def _input(self, parameter):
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
            return self._caller.view(word, self._words[size])
        if "BYTES" in marks:
            return self._values.read_bytes(parameter.type, word)
        if "ATTR" in marks:
            return self._attributes(parameter.type, word)
        if "LISTED" in marks:
            pointer = self._handles.at(word, f"{self._kind(parameter.type)} list")
            self._values.pointers[parameter.name] = pointer
            return pointer.target
        return self._values.decode(parameter, word)

    def _attributes(self, c_type, address):
        members = self._values.read_struct(c_type, address)
        if self._kind(c_type) == "flexio_mem":
            # Which member of the union is meant depends on the kind of memory.
            address = members.pop("haddr", 0)
            if members.setdefault("mem_type", 0) == self._abi.published["FLEXIO_MEMTYPE_HOST"]:
                del members["daddr"]
                members["haddr"] = self._caller.view(address, self._words["buff_bsize"])
        return members

    def _callback(self, prototype, address):
        """The word is the address of two others: the function, and C code that can call it."""
        function, invoker = (self._caller.read_integer(address + at, 8) for at in (0, 8))
        values, caller = self._values, self._caller

        def callback(*arguments):
            pairs = zip(prototype.parameters, arguments, strict=True)
            words = [values.encode(parameter.type, value) for parameter, value in pairs]
            caller.call_back(invoker, function, words)

        return callback if function else None

    def _result(self, value):
        marks, c_type = self._function.marks, self._function.result
        if "LIST" in marks:
            return self._new_list("return", c_type, value)
        if "SIZED" in marks:
            return self._handles.keep(value, self._subject) if value else 0
        return self._values.encode(c_type, value, self._subject, "NEW" in marks) or 0

    def _store(self, parameter, value):
        """Write an out-parameter. Returns the word that was written, if it is just one."""
        name, marks = parameter.name, parameter.marks
        address, c_type = self._words[name], parameter.type.removesuffix("*").strip()
        if "TEXT" in marks:
            return self._store_text(parameter, value.encode())
        if "BYTES" in marks:
            return self._caller.write(address, value)
        if "ARRAY" in marks:
            size = self._values.size(c_type)
            return self._caller.write(address, b"".join(v.to_bytes(size, "little") for v in value))
        if isinstance(value, dict) and not c_type.endswith("*"):
            return self._values.write_struct(c_type, address, value, self._subject)
        if "ADDRESS" in marks:
            word = value
        elif "EXPORT" in marks:
            word = self._handles.keep(value, self._subject)
            self._set_length(name, len(value))
        elif "LIST" in marks:
            word = self._new_list(name, c_type, value)
        else:
            word = self._values.encode(c_type, value, self._subject, "NEW" in marks)
        self._caller.write_integer(address, self._values.size(c_type), word)
        return word

    def _store_text(self, parameter, text):
        # Where the capacity is a constant of the SDK, callers must offer that much.
        needed = self._abi.values.get(parameter.marks["TEXT"], 0)
        room = self._length(parameter.name) if parameter.name in self._lengths else needed
        if room < max(needed, len(text) + 1):
            raise Status("DOCA_ERROR_INVALID_VALUE")
        # All of the room is written, so a buffer that is smaller than stated gets noticed.
        self._caller.write(self._words[parameter.name], (text + b"\0").ljust(room, b"?"))
        self._set_length(parameter.name, len(text))

    def _new_list(self, name, c_type, targets):
        kind = self._kind(c_type)
        pointer = self._handles.new(f"{kind} list", targets)
        for index, target in enumerate(targets):
            item = self._handles.new(kind, target)
            pointer.hold(item)
            self._caller.write_integer(pointer.address + 8 * index, 8, item.address)
        self._set_length(name, len(targets))
        return pointer.address

    def _length(self, name):
        parameter = self._lengths[name]
        word = self._words[parameter.name]
        if parameter.type.endswith("*"):
            return self._caller.read_integer(word, self._values.size(parameter.type[:-1]))
        return word

    def _set_length(self, name, length):
        parameter = self._lengths.get(name)
        if parameter and parameter.type.endswith("*") and self._words[parameter.name]:
            size = self._values.size(parameter.type[:-1])
            self._caller.write_integer(self._words[parameter.name], size, length)

    def _kind(self, c_type):
        return self._abi.resolve(c_type)[0].removeprefix("struct ")
