"""The apps that a C program was linked with, loaded into the fake when they are first used."""

from __future__ import annotations

import json
import struct
import threading
from functools import partial

from doca_py._driver.interface import Handle
from doca_py._fake.abi.app import App
from doca_py._fake.capi.bridge.caller import Caller, Misuse
from doca_py._fake.capi.sdk.arguments import lay_out
from doca_py._fake.hw.function import Function
from doca_py._program.rv64.clang import image_from_elf

# As in sdk/include/doca_py/app.h.
_APP = struct.Struct("8Q")
_KERNEL = struct.Struct("4Q")


class LinkedApps:
    """`first` is the address of the head of the program's list.

    With `checked`, they run the build that the checks for undefined C need.
    """

    def __init__(self, caller: Caller, first: int, checked: bool) -> None:
        self._caller, self._first, self._checked = caller, first, checked
        self._apps: dict[int, App] = {}
        self._functions: dict[int, Function] = {}
        self._lock = threading.Lock()

    def all(self) -> list[App]:
        """Look at the list again, since a library with an app may have been loaded."""
        found, address = [], self._caller.read_integer(self._first, 8)
        with self._lock:
            while address:
                following, *members = _APP.unpack(self._caller.read(address, _APP.size))
                if address not in self._apps:
                    self._apps[address] = self._load(members)
                found.append(self._apps[address])
                address = following
        return found

    def app(self, address: int) -> App:
        if address not in self._apps and not (self.all() and address in self._apps):
            raise Misuse(f"{address:#x} is not an app; pass the variable that --app-name names")
        return self._apps[address]

    def function(self, stub: int) -> Function:
        if stub not in self._functions and not (self.all() and stub in self._functions):
            raise Misuse(f"the function at {stub:#x} is not a kernel that dpacc has built")
        return self._functions[stub]

    def address(self, target: Handle) -> int:
        return next(at for at, each in {**self._apps, **self._functions}.items() if each is target)

    def unpack(self, stub: int, packed: int) -> list[int | bytes]:
        arguments: list[int | bytes] = []
        places, size = lay_out(self.function(stub).signature)
        whole = self._caller.read(packed, size) if size else b""
        for offset, ctype in places:
            data = whole[offset : offset + ctype.size]
            number = int.from_bytes(data, "little", signed=ctype.signed)
            arguments.append(data if ctype.is_aggregate else number)
        return arguments

    def _load(self, members: list[int]) -> App:
        name, attributes, plain, checked, end, kernels, count = members
        read, text = self._caller.read, self._caller.read_string
        features = json.loads(text(attributes))
        build_plain = partial(image_from_elf, read(plain, checked - plain), features)
        if self._checked:
            image = image_from_elf(read(checked, end - checked), features)
            image.build_plain = build_plain
        else:
            image = build_plain()
        app = App(image, text(name).decode())
        for stub, kernel, _, _ in _KERNEL.iter_unpack(read(kernels, count * _KERNEL.size)):
            self._functions[stub] = app.function(text(kernel).decode())
        return app
