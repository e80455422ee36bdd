"""Builds one variant of the test SDK, laid out as a real installation is, and its cffi module."""

import hashlib
import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from filelock import FileLock

from tests.sdk import headers, libraries, sysfs
from tests.sdk.abi import Abi
from tests.sdk.variants import DEFAULT, UNLINKED, VARIANTS, numbers

HERE = Path(__file__).parent
REPOSITORY = HERE.parent.parent
PACKAGE = REPOSITORY / "doca_py"
DEVICE_HEADERS = PACKAGE / "_program" / "rv64" / "include"
TRIPLET = f"{os.uname().machine}-linux-gnu"

DOCA = Path("opt/mellanox/doca")
FLEXIO = Path("opt/mellanox/flexio")
USR = Path("usr")
LIBRARY_FOLDERS = {DOCA: f"lib/{TRIPLET}", FLEXIO: "lib", USR: f"lib/{TRIPLET}"}

# In link order: library, its prefix, its pkg-config name, and the libraries that it needs.
_LIBRARIES = [
    ("ibverbs", USR, "libibverbs", []),
    ("mlx5", USR, "libmlx5", ["ibverbs"]),
    ("flexio", FLEXIO, "libflexio", ["ibverbs"]),
    ("doca_common", DOCA, "doca-common", []),
    ("doca_dpa", DOCA, "doca-dpa", ["doca_common", "flexio"]),
    ("doca_rdma", DOCA, "doca-rdma", ["doca_common"]),
    ("doca_comch", DOCA, "doca-comch", ["doca_common"]),
    ("doca_dma", DOCA, "doca-dma", ["doca_common"]),
    ("doca_verbs", DOCA, "doca-verbs", ["doca_common"]),
    ("doca_pcc", DOCA, "doca-pcc", []),
]

SDK_ONLY_HEADER = "test_sdk_only.h"
"""A device header that the SDK has and the fake lacks, as it lacks those of PCC."""


class MisuseError(Exception):
    """A process did what would be undefined behaviour with the real libraries."""


def _digest(*patterns):
    digest = hashlib.sha256(f"{sys.executable} {REPOSITORY}".encode())
    for pattern in patterns:
        for path in sorted(REPOSITORY.glob(pattern)):
            digest.update(path.name.encode() + path.read_bytes())
    return digest.hexdigest()[:12]


def _build_once(folder, build):
    """Build in place, because the results hold their own paths."""
    folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    if folder.parent.lstat().st_uid != os.getuid():
        raise PermissionError(f"{folder.parent} belongs to another user; set TMPDIR")
    with FileLock(f"{folder}.lock"):
        if not (folder / "complete").exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            build()
            (folder / "complete").touch()


def _write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


class Sdk:
    """An installed variant. Making one builds it, unless the same one was built before."""

    def __init__(self, name=DEFAULT):
        self.name = name
        self.variant = VARIANTS[name]
        self.abi = Abi(self.variant.release)
        if self.variant.sparse:
            del self.abi.functions["ibv_reg_mr"]
        self.key = _digest(
            "tests/sdk/*.py",
            "tests/sdk/c/*",
            "tests/sdk/facts/**/*.tsv",
            "doca_py/_program/rv64/include/**/*.h",
        )
        self._scratch = Path(tempfile.gettempdir()) / f"doca_py-test-sdk-{os.getuid()}"
        self.root = self._scratch / f"{name}-{self.key}"
        self.tools = self.root / DOCA / "tools"
        self.rig = self.root / "rig" / "libsdk_rig.so"
        _build_once(self.root, self._install)

    def library_folder(self, prefix):
        return self.root / prefix / LIBRARY_FOLDERS[prefix]

    def environment(self):
        """The variables that make a process find this installation, and no other."""
        return {
            "DOCA_PY_SDK_PREFIX": str(self.root / DOCA.parent),
            # As on a real machine, only the system's own packages are on pkg-config's path.
            "PKG_CONFIG_LIBDIR": str(self.library_folder(USR) / "pkgconfig"),
            "PKG_CONFIG_PATH": "",
            "LD_LIBRARY_PATH": os.pathsep.join(
                [str(self.library_folder(prefix)) for prefix in LIBRARY_FOLDERS]
                # No run path leads here, so a module built against the rig loads nowhere else.
                + [str(self.rig.parent)]
                + os.environ.get("LD_LIBRARY_PATH", "").split(os.pathsep)
            ).rstrip(os.pathsep),
            "DOCA_PY_SYSFS": str(self.root / "sys"),
            "DOCA_PY_DEVFS": str(self.root / "dev"),
            "DOCA_PY_WIRE": "test-sdk-port",  # see wire.py
            # Nothing here needs fast code, and the cffi module compiles several times sooner.
            "CFLAGS": "-O0 -g0",
        }

    def binding(self):
        """The folder that holds the package's cffi module, built against this release."""
        if self.name != self.variant.release and not self.variant.sparse:
            return Sdk(self.variant.release).binding()
        key = _digest(
            "doca_py/_driver/c/*",
            "doca_py/_driver/constants.py",
            "doca_py/_driver/declarations.py",
            "doca_py/_native/ffi/*.*",
        )
        folder = self._scratch / f"{self.name}-{self.key}-ffi-{key}"
        command = [sys.executable, REPOSITORY / "build_ffi.py", "--output", folder]
        environment = os.environ | self.environment()
        _build_once(folder, lambda: subprocess.run(command, env=environment, check=True, stdout=2))
        return folder

    def run(self, command, variables=(), **options):
        """Run a command on the native backend over this installation.

        `variables` changes the environment, and a value of None removes one. Raises
        MisuseError if a library was misused, since its caller may have swallowed the error.
        """
        environment = os.environ | self.environment() | {"DOCA_PY_BACKEND": "native"}
        environment["PATH"] = os.path.dirname(sys.executable) + os.pathsep + environment["PATH"]
        if "DOCA_PY_FFI_DIR" not in variables:
            environment["DOCA_PY_FFI_DIR"] = self.binding()
        with tempfile.NamedTemporaryFile("r") as misuse:
            environment |= {"TEST_SDK_MISUSE": misuse.name, **dict(variables)}
            environment = {name: value for name, value in environment.items() if value is not None}
            result = subprocess.run(command, env=environment, **options)
            if report := misuse.read():
                raise MisuseError(f"The test SDK was misused:\n{report}")
        return result

    def _install(self):
        for header in headers.names(self.abi):
            _write(self._header_path(header), headers.text(self.abi, header))
        self._compile_rig()
        for library, prefix, package, needs in _LIBRARIES:
            if library == "doca_verbs" and "doca_verbs.h" not in headers.names(self.abi):
                continue
            self._compile(library, prefix, needs)
            self._describe(library, prefix, package, needs)
        if self.variant.planted:
            for header in headers.names(self.abi):
                _write(self._header_path(header), headers.text(self.abi, header, planted=True))
        self._install_device_side()
        self._install_tools()
        sysfs.write(self.root / "sys", {"0000:03:00.0": sysfs.BLUEFIELD_3})
        _write(self.root / "dev/infiniband/uverbs0", "")

    def _header_path(self, header):
        prefix = FLEXIO if "flexio" in header else USR if "infiniband" in header else DOCA
        return self.root / prefix / "include" / header

    def _gcc(self, output, *arguments, source=None):
        output.parent.mkdir(parents=True, exist_ok=True)
        command = ["gcc", "-shared", "-fPIC", "-Wall", "-Werror", "-Wl,--no-undefined"]
        command += [f"-Wl,-soname,{output.name}", "-o", output, f"-I{libraries.SOURCES}"]
        subprocess.run([*command, *arguments], input=source, text=True, check=True)

    def _compile_rig(self):
        bootstrap = (
            f"import sys; sys.path.append({str(REPOSITORY)!r})\n"
            f"import tests.sdk.bridge; sys.path.remove({str(REPOSITORY)!r})\n"
            f"tests.sdk.bridge.connect({str(self.rig)!r}, {self.variant.release!r})"
        )
        define = f"-DRIG_BOOTSTRAP={json.dumps(f'exec({bootstrap!r}, {{}})')}"
        source = libraries.SOURCES / "rig.c"
        self._gcc(self.rig, source, define, "-pthread", "-ldl", "-Wl,-z,nodelete")

    def _compile(self, library, prefix, needs):
        major = numbers(self.abi.release.doca)[0] if prefix == DOCA else 1
        output = self.library_folder(prefix) / f"lib{library}.so.{major}"
        hidden = self.rig.with_name("hidden.map")
        _write(hidden, f"{{ local: {'; '.join(UNLINKED)}; }};")
        self._gcc(
            output,
            *[f"-Wl,--version-script={hidden}"] * self.variant.sparse,
            *("-DDOCA_ALLOW_EXPERIMENTAL_API", "-DFLEXIO_ALLOW_EXPERIMENTAL_API"),
            *("-DFLEXIO_VER_USED=FLEXIO_VER_LATEST", "-xc", "-"),
            *(f"-I{self.root / each}/include" for each in LIBRARY_FOLDERS),
            *(f"-L{self.library_folder(each)}" for each in LIBRARY_FOLDERS),
            *(f"-L{self.rig.parent}", "-Wl,--no-as-needed"),
            *(f"-l{each}" for each in ["sdk_rig", *needs]),
            source=libraries.source(self.abi, library, self.variant.runtime),
        )
        output.with_suffix("").symlink_to(output.name)

    def _describe(self, library, prefix, package, needs):
        release = self.abi.release
        version = {DOCA: release.doca, FLEXIO: release.flexio, USR: "1.14.54.0"}[prefix]
        required = [name for other, _, name, _ in _LIBRARIES if other in needs]
        # Old .pc files define this name, which the headers do not look at.
        defines = " -DALLOW_EXPERIMENTAL_API" if prefix == DOCA else ""
        _write(
            self.library_folder(prefix) / "pkgconfig" / f"{package}.pc",
            f"prefix={self.root / prefix}\n"
            f"includedir=${{prefix}}/include\n"
            f"libdir=${{prefix}}/{LIBRARY_FOLDERS[prefix]}\n\n"
            f"Name: {package}\nDescription: test SDK\nVersion: {version}\n"
            f"Requires.private: {', '.join(required)}\n"
            f"Libs: -L${{libdir}} -l{library}\nCflags: -I${{includedir}}{defines}\n",
        )

    def _install_device_side(self):
        """Kernels run on the fake, so their headers are the fake's. Its C library stays out."""
        for source in DEVICE_HEADERS.rglob("*.h"):
            header = source.relative_to(DEVICE_HEADERS).as_posix()
            target = self._header_path(header)
            if header.startswith(("doca_", "dpa", "libflexio")) and not target.exists():
                _write(target, source.read_text())
        _write(
            self._header_path(SDK_ONLY_HEADER),
            "#pragma once\n#include <stdint.h>\ntypedef uint64_t sdk_only_handle_t;\n",
        )
        archives = ["doca_dpa_dev", "doca_dpa_dev_comm", "doca_pcc_dev"]
        if numbers(self.abi.release.doca) >= (3, 1):
            archives.append("doca_dpa_dev_verbs")
        for archive in archives:
            _write(self.library_folder(DOCA) / f"lib{archive}.a", "!<arch>\n")

    def _install_tools(self):
        tools = ["dpacc"]
        if numbers(self.abi.release.doca) >= (3, 2):
            tools.append("dpa-app-attributes2blob")
        for tool in tools:
            code = (
                f"import sys; sys.path.insert(0, {str(REPOSITORY)!r})\n"
                "from tests.sdk.tools import main\n"
                f"main({tool!r}, {self.name!r}, {str(self.root)!r})"
            )
            command = shlex.join([sys.executable, "-I", "-c", code])
            _write(self.tools / tool, f'#!/bin/sh\nexec {command} "$@"\n')
            (self.tools / tool).chmod(0o755)
