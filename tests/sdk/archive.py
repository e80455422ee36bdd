"""What the stand-in dpacc does with a valid command line: compile, link, and wrap in an archive."""

import os
import pickle
import subprocess
import sys
import tempfile
import zlib
from pathlib import Path

from doca_py._errors import BuildError
from doca_py._program.rv64.clang import image_from_elf
from doca_py._program.rv64.compiler import find_compiler
from doca_py._program.rv64.compiling import compile_objects
from doca_py._program.rv64.linking import link
from tests.sdk import facts, host_stubs
from tests.sdk.kernel_types import read_kernels
from tests.sdk.tools import ToolError, container
from tests.sdk.variants import RELEASES

_LIBC = [
    "memcpy",
    "memmove",
    "memset",
    "memcmp",
    "strlen",
    "strnlen",
    "snprintf",
    "vfprintf",
    "vprintf",
    "fputc",
    "putc",
]
_LIBC += ["strcmp", "strncmp", "printf", "sprintf", "vsnprintf"]


def build(installation, options):
    flexio_include = f"-I{installation.root}/opt/mellanox/flexio/include"
    libraries = _device_libraries(installation, options["device-libs"])
    flags = [*options["devicecc-options"], *(f"-I{each}" for each in options["I"]), flexio_include]
    compiler, warnings = find_compiler(), []
    sources = [os.path.abspath(each) for each in options["inputs"]]
    try:
        objects = compile_objects(compiler, sources, flags, os.getcwd(), set(), warnings)
        elf = link(compiler, objects, warnings)
    except BuildError as error:
        sys.exit(error.output or str(error))
    sys.stderr.writelines(f"{text}\n" for text in warnings)
    image = image_from_elf(elf, options["attributes"])
    _check_imports(installation, image.imports.values(), libraries)
    kernels = read_kernels(elf, image.functions)
    padded = not RELEASES[installation.variant.release].varied
    stubs = host_stubs.source(options["app-name"], kernels, options["mcpu"], padded, libraries)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "hostStubs.c").write_text(stubs)
        (folder / "bin").write_bytes(_executable(installation, options, elf))
        (folder / "sig").write_bytes(_manifest(options, elf, kernels, padded))
        system = f"-isystem{installation.root}/usr/include"
        compiler = [options["hostcc"], *options["hostcc-options"], flexio_include, system]
        _run([*compiler, "-c", "hostStubs.c"], folder)
        output = Path(options["o"]).absolute()
        output.unlink(missing_ok=True)
        _run(["ar", "rcs", output, "hostStubs.o"], folder)


def _run(command, folder):
    if subprocess.run(command, cwd=folder).returncode:
        raise ToolError(f"{command[0]} failed")


def _device_libraries(installation, flags):
    folders = [Path(flag[2:]) for flag in flags if flag.startswith("-L")]
    names = [flag[2:] for flag in flags if flag.startswith("-l")]
    for name in names:
        if not any((folder / f"lib{name}.a").exists() for folder in folders):
            raise ToolError(f"ld.lld: unable to find library -l{name}")
        if installation.variant.dpacc:
            raise ToolError(f"ld.lld: lib{name}.a:1: unknown directive: NVDPAFBF")
    return [*names, "flexio_dev"]


def _check_imports(installation, imports, libraries):
    """The fake lets any name link, and faults if it is reached. A real linker does not."""
    defined = facts.device_functions(installation.variant.release)
    for name in imports:
        if defined.get(name) not in libraries and name not in _LIBC and not name.startswith("__"):
            raise ToolError(f"ld.lld: undefined symbol: {name}")


def _executable(installation, options, elf):
    asked = any(flag.startswith("-g") and flag != "-g0" for flag in options["devicecc-options"])
    if not (asked and installation.variant.dwarf):
        elf = elf.replace(b".debug_", b".hidden")
    return container(elf, options["mcpu"]) if installation.doca >= (3, 1) else elf


def _manifest(options, elf, kernels, padded):
    """What the bridge needs. It stands where a signature would, and is as opaque."""
    layouts = {}
    for name, parameters in kernels.items():
        offsets, _ = host_stubs.lay_out(parameters, padded)
        layouts[name] = [(at, p.size, p.kind) for at, p in zip(offsets, parameters, strict=True)]
    manifest = {"elf": elf, "kernels": layouts, "targets": options["mcpu"]}
    return zlib.compress(pickle.dumps(manifest | {"attributes": options["attributes"]}), 1)
