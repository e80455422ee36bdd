"""The apps that host stubs have registered, loaded into the fake when they are first used."""

import ctypes
import pickle
import threading
import zlib

from doca_py._fake.capi.bridge.caller import Misuse
from doca_py._program.rv64.clang import image_from_elf


class _App(ctypes.Structure):
    _fields_ = (
        ("next", ctypes.c_void_p),
        ("name", ctypes.c_char_p),
        ("elf", ctypes.c_void_p),
        ("elf_size", ctypes.c_size_t),
        ("manifest", ctypes.c_void_p),
        ("manifest_size", ctypes.c_size_t),
    )


class _Kernel(ctypes.Structure):
    _fields_ = (
        ("next", ctypes.c_void_p),
        ("app", ctypes.POINTER(_App)),
        ("name", ctypes.c_char_p),
    )


class Apps:
    def __init__(self, rig, runtime):
        self._first = ctypes.c_void_p.in_dll(rig, "rig_apps")
        self._find_kernel = rig.rig_find_kernel
        self._find_kernel.argtypes = (ctypes.c_void_p, ctypes.c_void_p)
        self._find_kernel.restype = ctypes.POINTER(_Kernel)
        self._runtime = runtime
        self._loaded = {}
        self._addresses = {}
        self._lock = threading.Lock()

    def app(self, address):
        """The fake's app for a `struct flexio_app *`."""
        registered = self._first.value
        while registered and registered != address:
            registered = _App.from_address(registered).next
        if not registered:
            raise Misuse(f"{address:#x} is not an app, or its library has been unloaded")
        program, _ = self._load(_App.from_address(address))
        return self._remember(program.app, address)

    def function(self, stub):
        """The fake's function for a host stub."""
        program, _, name = self._kernel(stub)
        return self._remember(program.function(name), stub)

    def address(self, target):
        """The C pointer that `app` or `function` turned into `target`."""
        return self._addresses[id(target)][1]

    def unpack(self, stub, packed):
        """A kernel's arguments, from the buffer that its generated code filled."""
        _, manifest, name = self._kernel(stub)
        arguments = []
        for offset, size, kind in manifest["kernels"][name]:
            data = ctypes.string_at(packed + offset, size)
            is_bytes, signed = kind == "bytes", kind == "signed"
            arguments.append(data if is_bytes else int.from_bytes(data, "little", signed=signed))
        return arguments

    def _remember(self, target, address):
        self._addresses[id(target)] = (target, address)
        return target

    def _kernel(self, stub):
        kernel = self._find_kernel(None, stub)
        if not kernel:
            raise Misuse(f"{stub:#x} is not the host stub of any kernel")
        return *self._load(kernel.contents.app.contents), kernel.contents.name.decode()

    def _load(self, app):
        name = app.name.decode()
        with self._lock:
            if name not in self._loaded:
                packed = ctypes.string_at(app.manifest, app.manifest_size)
                manifest = pickle.loads(zlib.decompress(packed))
                if "nv-dpa-bf3" not in manifest["targets"]:
                    raise Misuse(f"{name} was not built for this card, a BlueField-3")
                image = image_from_elf(manifest["elf"], manifest["attributes"])
                self._loaded[name] = self._runtime.load_image(image, name), manifest
            return self._loaded[name]
