"""Finds dpacc and probes what the installed version takes."""

from __future__ import annotations

import functools
import os
import re
import shutil
from pathlib import Path
from typing import NamedTuple

from doca_py._errors import BackendError, BuildError
from doca_py._program.building.reuse import file_identity
from doca_py._program.building.tools import run
from doca_py._program.dpacc import sdk

BLUEFIELD_3 = "nv-dpa-bf3"
_USUAL_TARGETS = (BLUEFIELD_3, "nv-dpa-cx7", "nv-dpa-cx8")


class Dpacc(NamedTuple):
    path: str
    version: str | None
    targets: tuple[str, ...]
    """The values for -mcpu, BlueField-3 first. Empty if this version has no such option."""
    attributes_tool: str | None

    def identity(self) -> object:
        return self, [file_identity(tool) for tool in (self.path, self.attributes_tool) if tool]


def find_dpacc() -> Dpacc:
    """The installed dpacc. Raises BackendError if there is none, or if it does not run."""
    tools = sdk.prefix() / "doca" / "tools"
    found = shutil.which("dpacc", path=tools) or shutil.which("dpacc")
    if found is None:
        raise BackendError(
            f"dpacc is neither in {tools} nor on PATH; install the "
            "dpacc package of your DOCA release, or set DOCA_PY_SDK_PREFIX"
        )
    path = Path(found)
    version, targets = _probe(str(path), file_identity(str(path)))
    # Only the tool beside this dpacc is sure to belong to its release.
    beside = [folder / "dpa-app-attributes2blob" for folder in (path.parent, path.resolve().parent)]
    attributes_tool = next((str(tool) for tool in beside if os.access(tool, os.X_OK)), None)
    return Dpacc(os.path.abspath(path), version, targets, attributes_tool)


def dpacc_version() -> str | None:
    try:
        return find_dpacc().version
    except BackendError:
        return None


@functools.cache
def _probe(path: str, _identity: object) -> tuple[str | None, tuple[str, ...]]:
    try:
        banner, usage = (run([path, option], os.sep) for option in ("--version", "--help"))
    except BuildError as error:
        raise BackendError(f"{error}; reinstall dpacc") from None
    if banner.status and usage.status:
        raise BackendError(
            f"{path} does not run; reinstall dpacc. It said: {banner.output.strip()}"
        )
    if sdk.STAND_IN in banner.output:
        raise BackendError(f"{path} is {sdk.STAND_IN}, which cannot build for a card")
    version = re.search(r"\bversion\s+(\d[\w.-]*)", banner.output)
    named = re.findall(r"nv-dpa-[a-z]+\d+", usage.output) or _USUAL_TARGETS
    targets = tuple(dict.fromkeys([BLUEFIELD_3, *named])) if "-mcpu" in usage.output else ()
    return version[1] if version else None, targets
