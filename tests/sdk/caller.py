"""The memory and the functions of C code in this very process."""

import contextlib
import ctypes
import mmap

from doca_py._fake.capi.bridge.caller import Caller


class LocalCaller(Caller):
    def __init__(self, rig):
        self._mappings = []
        self._call_back = rig.rig_call_back
        self._call_back.argtypes = (ctypes.c_void_p,) * 3
        self._call_back.restype = None

    def reserve(self, size):
        self._mappings.append(mmap.mmap(-1, size, mmap.MAP_PRIVATE))
        return ctypes.addressof(ctypes.c_char.from_buffer(self._mappings[-1]))

    def read(self, address, size):
        return ctypes.string_at(address, size)

    def read_string(self, address):
        return ctypes.string_at(address)

    def write(self, address, data):
        ctypes.memmove(address, bytes(data), len(data))

    def write_text(self, address, text, room):
        """All of the room is written, so a buffer that is smaller than stated gets noticed."""
        self.write(address, (text + b"\0").ljust(room, b"?"))

    def share(self, address, size):
        memory = (ctypes.c_char * size).from_address(address)
        return contextlib.nullcontext(memoryview(memory).cast("B"))

    def borrow(self, address, size, writes):
        return self.share(address, size)

    def callback(self, word):
        """The word is the address of two others: the function, and C code that can call it."""
        function, invoker = (self.read_integer(word + at, 8) for at in (0, 8))

        def call(words):
            self._call_back(invoker, function, (ctypes.c_uint64 * len(words))(*words))

        return call if function else None

    def file(self, address):
        return _File(address)


class _File:
    """A `FILE *`. FlexIO puts the thread's number before each print, and may never flush."""

    _libc = ctypes.CDLL(None)

    def __init__(self, address):
        self._file = ctypes.c_void_p(address)

    def write(self, text):
        self._libc.fputs(f"/  0/{text}".encode(errors="replace"), self._file)
