"""Stand-ins for dpacc and its attributes tool. They build for the fake, and never for a card."""

from __future__ import annotations

import argparse
import json
import os
import shlex
import sys
from collections.abc import Iterator
from pathlib import Path

from doca_py._errors import BuildError, Error
from doca_py._fake.capi.sdk import stubs
from doca_py._fake.capi.sdk.install import FIRST_WITH_ATTRIBUTES
from doca_py._fake.checks.undefined import flags_for_all
from doca_py._program.building.attributes import DEFAULT_ATTRIBUTES, check_attributes
from doca_py._program.building.inputs import Attributes, is_identifier
from doca_py._program.building.tools import run, work_directory
from doca_py._program.dpacc.archive import objects_in
from doca_py._program.dpacc.sdk import STAND_IN, is_stand_in
from doca_py._program.rv64.card_limits import check_image
from doca_py._program.rv64.clang import image_from_elf
from doca_py._program.rv64.compiler import find_compiler
from doca_py._program.rv64.compiling import compile_objects
from doca_py._program.rv64.image import Image
from doca_py._program.rv64.linking import link
from doca_py._releases import COMPANIONS, Release, parse_release

_BLOB_MAGIC = b"doca_py attributes\n"
_TARGETS = ("nv-dpa-bf3", "nv-dpa-cx7", "nv-dpa-cx8", "nv-dpa-cx9")
_SDK_LIBRARIES = ("dpa", "doca_", "flexio")
"""How the names of the SDK's own device libraries start. The fake supplies their functions."""


def main(tool: str, release: str) -> None:
    try:
        if tool == "dpacc":
            _dpacc(parse_release(release))
        else:
            _attributes_to_blob(tool)
    except (Error, OSError) as error:
        sys.exit(f"{tool}: error: {error}")


def _attributes_to_blob(tool: str) -> None:
    parser = argparse.ArgumentParser(tool)
    parser.add_argument("yaml")
    parser.add_argument("blob", type=Path)
    options = parser.parse_args()
    features, _ = check_attributes(options.yaml)
    options.blob.write_bytes(_BLOB_MAGIC + json.dumps(features).encode())


def _flags(text: str) -> list[str]:
    return [flag for word in shlex.split(text) for flag in word.split(",") if flag]


def _parse(release: Release) -> argparse.Namespace:
    parser = argparse.ArgumentParser("dpacc", description=__doc__, allow_abbrev=False)
    known = (tools for doca, tools in COMPANIONS.items() if doca <= release and "dpacc" in tools)
    version = "{}.{}.0".format(*max(tools["dpacc"] for tools in known))
    parser.formatter_class = argparse.RawTextHelpFormatter
    banner = f"{STAND_IN} for dpacc\nIt builds for the fake only\ndpacc version {version}"
    parser.add_argument("--version", "-V", action="version", version=banner)
    parser.add_argument("inputs", nargs="+")
    parser.add_argument("-o", "--output-file", dest="output")
    parser.add_argument("-I", dest="includes", action="append", default=[])
    parser.add_argument("-c", "--compile", action="store_true")
    lists = ["hostcc-options", "devicecc-options", "devicelink-options", "device-libs", "mcpu"]
    valued = ["hostcc", "app-name", "keep-dir"]
    valued += ["dpa-proc-attr"] * (release >= FIRST_WITH_ATTRIBUTES)
    for name in lists:
        parser.add_argument(f"-{name}", f"--{name}", action="extend", type=_flags, default=[])
    for name in valued:
        parser.add_argument(f"-{name}", f"--{name}")
    for name in ("gen-libs", "flto", "ldpa", "keep", "enable-soft-float"):
        parser.add_argument(f"-{name}", f"--{name}", action="store_true")
    # A list of flags starts with a dash, so argparse takes it only after an equals sign.
    words, arguments = iter(sys.argv[1:]), []
    for word in words:
        is_list = word.startswith("-") and word.lstrip("-") in lists
        arguments.append(f"{word}={next(words, '')}" if is_list else word)
    return parser.parse_intermixed_args(arguments)


def _dpacc(release: Release) -> None:
    options, warnings = _parse(release), list[str]()
    if not options.hostcc:
        raise BuildError("name the host's compiler, as in -hostcc=gcc")
    if unknown := [target for target in options.mcpu if target not in _TARGETS]:
        raise BuildError(f"unknown target {unknown[0]}; the targets are {', '.join(_TARGETS)}")
    objects = _objects(options, release, [], warnings)
    if options.compile:
        if options.output and len(objects) > 1:
            raise BuildError("-o names one object, and -c was given several sources")
        for source, data in objects.items():
            Path(options.output or f"{Path(source).stem}.dpa.o").write_bytes(data)
    elif options.gen_libs:
        name = options.output or "a"
        _archive(f"{name}_device.a", {f"{i}.o": data for i, data in enumerate(objects.values())})
        _archive(f"{name}_host.a", {})
    else:
        compiler, libraries = find_compiler(release), dict(_library_objects(options.device_libs))
        elf = link(compiler, objects | libraries, warnings)
        image = image_from_elf(elf, _attributes(getattr(options, "dpa_proc_attr", None)))
        warnings += check_image(image)
        instrumented = _objects(options, release, [*flags_for_all(), "-w"], [])
        checked = link(compiler, instrumented | libraries, [])
        _archive(options.output or "a.a", {"hostStubs.o": _host_object(options, image, checked)})
    sys.stderr.writelines(f"{text}\n" for text in warnings)


def _objects(
    options: argparse.Namespace, release: Release, own_flags: list[str], warnings: list[str]
) -> dict[str, bytes]:
    flags = _device_flags([*options.devicecc_options, *(f"-I{each}" for each in options.includes)])
    compiler, objects = find_compiler(release), {}
    for path in map(os.path.abspath, options.inputs):
        if not os.path.isfile(path):
            raise BuildError(f"{path}: no such file")
        if path.endswith(".o"):
            objects[path] = Path(path).read_bytes()
        elif path.endswith(".a"):
            objects |= _members(Path(path))
        else:
            objects |= compile_objects(
                compiler, [path], own_flags + flags, os.getcwd(), set(), warnings
            )
    return objects


def _device_flags(flags: list[str]) -> list[str]:
    """The stand-in's folders hold the host's headers, which must not hide the device's."""
    words, result = iter(flags), []
    for word in words:
        if word.startswith("-I"):
            folder = word[2:] or next(words, "")
            word = f"-idirafter{folder}" if is_stand_in(Path(folder)) else f"-I{folder}"
        result.append(word)
    return result


def _library_objects(flags: list[str]) -> Iterator[tuple[str, bytes]]:
    folders = [Path(flag[2:]) for flag in flags if flag.startswith("-L")]
    for flag in flags:
        if not flag.startswith("-"):
            yield from _members(Path(flag)).items()
        elif flag.startswith("-l"):
            paths = (folder / f"lib{flag[2:]}.a" for folder in folders)
            if path := next(filter(Path.is_file, paths), None):
                yield from _members(path).items()
            elif not flag[2:].startswith(_SDK_LIBRARIES):
                raise BuildError(f"unable to find the device library {flag}")


def _members(path: Path) -> dict[str, bytes]:
    try:
        return {f"{path}({i})": data for i, data in enumerate(objects_in(path.read_bytes()))}
    except ValueError as error:
        raise BuildError(f"{path} is not a device library: {error}") from None


def _attributes(path: str | None) -> Attributes:
    if path is None:
        return DEFAULT_ATTRIBUTES
    blob = Path(path).read_bytes()
    if not blob.startswith(_BLOB_MAGIC):
        raise BuildError(f"{path} was not made by the stand-in's dpa-app-attributes2blob")
    features: Attributes = json.loads(blob.removeprefix(_BLOB_MAGIC))
    return features


def _host_object(options: argparse.Namespace, image: Image, checked: bytes) -> bytes:
    name = options.app_name or "__dpa_a_out"
    if not is_identifier(name):
        raise BuildError(f"the app's name must be a C identifier, and {name!r} is not")
    with work_directory() as work:
        (work / "plain.elf").write_bytes(image.elf)
        (work / "checked.elf").write_bytes(checked)
        source = stubs.source(name, image.interface.kernels.values(), image.attributes)
        (work / "hostStubs.c").write_text(source)
        # The stubs hold none of the user's code, so the user's warnings do not apply.
        flags = [*options.hostcc_options, "-w", "-fno-lto", "-xc", "-c", "hostStubs.c"]
        compiler = os.path.abspath(options.hostcc) if os.sep in options.hostcc else options.hostcc
        _run([compiler, *flags], work)
        return (work / "hostStubs.o").read_bytes()


def _archive(path: str, members: dict[str, bytes]) -> None:
    with work_directory() as work:
        for name, data in members.items():
            (work / name).write_bytes(data)
        _run(["ar", "rcs", "archive.a", *members], work)
        Path(path).write_bytes((work / "archive.a").read_bytes())


def _run(command: list[str], folder: Path) -> None:
    if (outcome := run(command, folder)).status:
        raise BuildError(f"{command[0]} failed:\n{outcome.output}")
