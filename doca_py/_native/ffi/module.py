"""Imports the cffi module, once it is known to suit the installed SDK."""

from __future__ import annotations

import contextlib
import functools
import importlib.machinery
import importlib.util
import os
import sys
from pathlib import Path
from typing import Any, NamedTuple

from doca_py._driver.declarations import USER_DATA
from doca_py._errors import BackendError
from doca_py._native.ffi import stamp
from doca_py._program.dpacc.sdk import doca_version, refuse_old, refuse_stand_in, version_numbers
from doca_py._program.dpacc.tool import dpacc_version

_REBUILD = "Run `doca-py build-ffi`."


class Module(NamedTuple):
    ffi: Any
    lib: Any
    doca_version: str
    flexio_version: str | None

    def versions(self) -> dict[str, str | None]:
        return {"DOCA": self.doca_version, "FlexIO": self.flexio_version, "dpacc": dpacc_version()}

    def python_value(self, value: Any) -> Any:
        """What Python is given for a C value, as a result or as the argument of a callback."""
        if isinstance(value, int):
            return value
        kind = self.ffi.typeof(value)
        if kind.cname == USER_DATA:
            return value.u64
        if kind.kind == "struct":
            return {name: getattr(value, name) for name, _ in kind.fields}
        if not value:
            return None
        return os.fsdecode(self.ffi.string(value)) if kind.cname == "char *" else value


def load_module() -> Module:
    """Raises BackendError, with the cure, if there is no module that is safe to call."""
    found = find_stamp()
    return _checked(found.module, found.versions.get("libflexio"))


def find_stamp() -> stamp.Stamp:
    refuse_stand_in()
    stamps = [found for folder in stamp.folders() if (found := stamp.read_stamp(folder))]
    installed = stamp.installed_versions() if stamps else {}
    for each in stamps:
        if not each.staleness(installed):
            return each
    if doca := doca_version():
        refuse_old(doca, "DOCA")
    if not stamps:
        raise BackendError(f"doca_py's cffi module has not been built. {_REBUILD}")
    newest = stamps[-1]
    raise BackendError(
        f"the cffi module in {newest.module.parent} is stale: {newest.staleness(installed)}. "
        + _REBUILD
    )


@functools.cache
def _checked(path: Path, flexio_version: str | None) -> Module:
    try:
        module = _import(path, os.RTLD_NOW)
    except ImportError as error:
        # A runtime of another version lacks some symbols, but can still report that version.
        with contextlib.suppress(ImportError):
            _runtime_version(_import(path, os.RTLD_LAZY))
        raise BackendError(f"the cffi module does not load: {error}. {_REBUILD}") from None
    return Module(module.ffi, module.lib, _runtime_version(module), flexio_version)


def _runtime_version(module: Any) -> str:
    runtime: str = module.ffi.string(module.lib.doca_version_runtime()).decode()
    refuse_old(runtime, "the DOCA runtime")
    headers = module.ffi.string(module.lib.doca_version()).decode()
    if version_numbers(runtime) != version_numbers(headers):
        raise BackendError(
            f"the cffi module was built for DOCA {headers}, and the runtime that loads is "
            f"{runtime}. {_REBUILD} If that does not help, two versions of DOCA are installed: "
            "check LD_LIBRARY_PATH."
        )
    return runtime


def _import(path: Path, mode: int) -> Any:
    name = path.name.partition(".")[0]
    loader = importlib.machinery.ExtensionFileLoader(name, str(path))
    spec = importlib.machinery.ModuleSpec(name, loader, origin=str(path))
    before = sys.getdlopenflags()
    sys.setdlopenflags(mode | os.RTLD_LOCAL)
    try:
        return importlib.util.module_from_spec(spec)
    finally:
        sys.setdlopenflags(before)
