"""The C program's memory and functions, through which calls, values and handles reach it."""

import ctypes
import mmap


class Caller:
    def __init__(self, rig):
        self._mappings = []
        self._call_back = rig.rig_call_back
        self._call_back.argtypes = (ctypes.c_void_p,) * 3
        self._call_back.restype = None

    def reserve(self, size):
        """The address of new, zeroed memory that is never given back."""
        self._mappings.append(mmap.mmap(-1, size, mmap.MAP_PRIVATE))
        return ctypes.addressof(ctypes.c_char.from_buffer(self._mappings[-1]))

    def read(self, address, size):
        return ctypes.string_at(address, size)

    def read_string(self, address):
        return ctypes.string_at(address)

    def read_integer(self, address, size):
        return int.from_bytes(self.read(address, size), "little")

    def write(self, address, data):
        ctypes.memmove(address, bytes(data), len(data))

    def write_integer(self, address, size, value):
        self.write(address, (value % 256**size).to_bytes(size, "little"))

    def view(self, address, size):
        """Memory that both sides go on using."""
        return memoryview((ctypes.c_char * size).from_address(address)).cast("B")

    def call_back(self, invoker, function, words):
        """Call a C function on the thread that entered the library."""
        self._call_back(invoker, function, (ctypes.c_uint64 * len(words))(*words))

    def file(self, address):
        return _File(address)


class _File:
    """A `FILE *`. FlexIO puts the thread's number before each print, and may never flush."""

    _libc = ctypes.CDLL(None)

    def __init__(self, address):
        self._file = ctypes.c_void_p(address)

    def write(self, text):
        self._libc.fputs(f"/  0/{text}".encode(errors="replace"), self._file)
