"""Where built modules are kept, and the record of what each was built for."""

from __future__ import annotations

import hashlib
import json
import os
import sysconfig
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from doca_py._driver import constants, declarations
from doca_py._program.building.cache import user_folder
from doca_py._program.dpacc import sdk

REQUIRED_PACKAGES = ("doca-common", "doca-dpa", "libflexio", "libibverbs")
PACKAGE_FOLDER = Path(__file__).with_name("built")
"""Where `pip install` puts the module."""

EXTENSION_SUFFIX = str(sysconfig.get_config_var("EXT_SUFFIX"))
_STAMP_NAME = f"stamp{EXTENSION_SUFFIX}.json"


class Stamp(NamedTuple):
    module: Path
    declarations: str
    """A digest of our own part of the source."""
    versions: Mapping[str, str | None]
    """Of the SDK's packages."""

    def save(self) -> None:
        record = {"version": 1, **self._asdict(), "module": self.module.name}
        draft = self.module.with_name(f"{_STAMP_NAME}.{os.getpid()}")
        draft.write_text(json.dumps(record, indent=2) + "\n", "utf-8")
        draft.replace(self.module.with_name(_STAMP_NAME))

    def staleness(self, installed: Mapping[str, str | None]) -> str | None:
        """Why the module must not be used, if so."""
        if self.declarations != declarations_digest():
            return "it was built by another version of doca_py"
        for name, version in installed.items():
            # Without the development packages, the library's own version is checked on import.
            if version is not None and version != self.versions.get(name):
                built = self.versions.get(name)
                what = f"for {name} {built}" if built else f"without {name}"
                return f"it was built {what}, and {version} is installed"
        return None


def read_stamp(folder: Path) -> Stamp | None:
    try:
        record = json.loads((folder / _STAMP_NAME).read_text("utf-8"))
        return Stamp(folder / record["module"], record["declarations"], dict(record["versions"]))
    except (OSError, ValueError, KeyError, TypeError):
        return None


def folders() -> list[Path]:
    """Where modules are looked for. The second is for installs that the user cannot write to."""
    if chosen := os.environ.get("DOCA_PY_FFI_DIR"):
        return [Path(chosen).absolute()]
    data = user_folder("XDG_DATA_HOME", "~/.local/share")
    return [PACKAGE_FOLDER, Path(data, "ffi", declarations_digest())]


def installed_versions() -> dict[str, str | None]:
    # rdma-core keeps its ABI, so an update of the distribution's package needs no new module.
    names = {topic.package for topic in declarations.topics()} - {"libibverbs", "libmlx5"}
    return {name: sdk.package_version(name) for name in sorted(names)}


def declarations_digest() -> str:
    sources = [*sorted(declarations.FOLDER.glob("*.h")), Path(__file__).with_name("source.py")]
    text = b"".join(path.read_bytes() for path in sources) + " ".join(constants.CONSTANTS).encode()
    return hashlib.sha256(text).hexdigest()[:16]
