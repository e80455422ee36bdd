"""Loads the shared library of a dpacc build, and checks its kernels' signatures."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable
from typing import Any

from doca_py._driver.interface import Driver, Handle
from doca_py._errors import BackendError, BuildError, DocaError
from doca_py._native.ffi.module import Module
from doca_py._program.dpacc.host_library import HostLibrary
from doca_py._program.dpacc.trampolines import CALLERS, caller_type
from doca_py._program.types.interface import is_bundled
from doca_py._program.types.signature import Signature

_EXPORTS = """
void *doca_py_host_app(void);
void *doca_py_host_stub(size_t);
void *doca_py_host_caller(size_t, int);
"""

Caller = Callable[..., int]
"""A C trampoline. It takes the fixed arguments of a variadic call and then the kernel's own."""

_loaded: dict[str, NativeProgram] = {}
"""By app name. FlexIO keeps one list of apps for the process, so each loads once and stays."""
_loading = threading.Lock()


def load_library(library: HostLibrary, module: Module, driver: Driver) -> NativeProgram:
    with _loading:
        if library.app_name not in _loaded:
            program = NativeProgram(library, module)
            _check_registration(program, driver)
            _loaded[library.app_name] = program
        return _loaded[library.app_name]


class Kernel:
    """A kernel of a loaded program, as the native driver takes it."""

    def __init__(self, signature: Signature, stub: Any, callers: dict[str, Caller]) -> None:
        self.signature = signature
        self.stub = stub
        """The address by which the SDK knows it. It is never called."""
        self.callers = callers
        """Trampolines, by the name of the variadic C function that each calls."""
        if any(parameter.type.is_aggregate for parameter in signature.parameters):
            self.callers = {name: self._checking_sizes(call) for name, call in callers.items()}

    def __repr__(self) -> str:
        return f"<kernel {self.signature}>"

    def _checking_sizes(self, caller: Caller) -> Caller:
        """Refuse a struct of the wrong size, since the trampoline would read past its end."""
        parameters = self.signature.parameters

        def call(*args: Any) -> int:
            for parameter, value in zip(reversed(parameters), reversed(args), strict=False):
                if parameter.type.is_aggregate and len(value) != parameter.type.size:
                    raise ValueError(f"{parameter} takes {parameter.type.size} bytes")
            return caller(*args)

        return call


class NativeProgram:
    def __init__(self, library: HostLibrary, module: Module) -> None:
        self.app_name = library.app_name
        self.interface = library.interface
        exports = _open(library.path)
        self.app: Handle = exports.doca_py_host_app()
        if not self.app:
            raise BackendError(
                f"FlexIO did not register the app {self.app_name} when it was loaded. dpacc and "
                "FlexIO may be from different releases: run `doca-py doctor`."
            )
        self._kernels = {
            name: _kernel(module.ffi, exports, index, signature)
            for index, (name, signature) in enumerate(self.interface.kernels.items())
        }

    def function(self, name: str) -> Kernel:
        return self._kernels[self.interface.kernel(name).name]


def _kernel(ffi: Any, exports: Any, index: int, signature: Signature) -> Kernel:
    callers = {
        caller: ffi.cast(caller_type(signature, caller), exports.doca_py_host_caller(index, which))
        for which, caller in enumerate(CALLERS)
    }
    return Kernel(signature, ffi.cast("void (*)(void)", exports.doca_py_host_stub(index)), callers)


def _open(path: str) -> Any:
    import cffi

    ffi = cffi.FFI()
    ffi.cdef(_EXPORTS)
    try:
        # Local, since two programs may have kernels of one name. Never unloaded, since that
        # frees the app. It shares the libflexio that the binding has loaded.
        return ffi.dlopen(path, os.RTLD_NOW | os.RTLD_LOCAL | os.RTLD_NODELETE)
    except OSError as error:
        raise BackendError(
            f"the program does not load: {error}. Run `doca-py doctor`. If the cache is on a "
            "file system that forbids running code, move it with DOCA_PY_CACHE_DIR."
        ) from None


def _check_registration(program: NativeProgram, driver: Driver) -> None:
    """Compare each signature with dpacc's packed size, since a wrong one passes garbage."""
    kernels = program.interface.kernels
    try:
        sizes = {name: _packed_size(program, name, driver) for name in kernels}
    except BackendError:
        return  # This release lacks flexio_func_get_register_info.
    wrong = {name: size for name, size in sizes.items() if not _fits(kernels[name], size)}
    # The bundled kernels' signatures are right. If one does not fit, dpacc packs in a way that
    # we do not know, and the sizes say nothing.
    if wrong and not any(map(is_bundled, wrong)):
        lines = (f"\n  {kernels[name]}, which takes {size} bytes" for name, size in wrong.items())
        raise BuildError("these signatures do not match what dpacc compiled:" + "".join(lines))


def _packed_size(program: NativeProgram, name: str, driver: Driver) -> int | None:
    try:
        info = driver.flexio_func_get_register_info(program.app, program.function(name))
    except DocaError as error:
        raise BuildError(
            f"{name} is not an entry point of the app {program.app_name}: {error}"
        ) from None
    is_packed, _, _, size, *_ = info
    return size if is_packed else None


def _fits(signature: Signature, size: int | None) -> bool:
    least, most = signature.packed_size_range()
    return size is None or least <= size <= most
