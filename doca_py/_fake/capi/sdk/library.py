"""Builds the stand-in's one library. Most of its functions just forward their arguments."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from doca_py._driver.declarations import USER_DATA, Function, Parameter
from doca_py._errors import BuildError
from doca_py._fake.capi.sdk import headers, interface
from doca_py._program.building import cache
from doca_py._program.building.tools import run, work_directory
from doca_py._program.dpacc.sdk import compiler
from doca_py._releases import Release

NAME = "libdoca_py_host.so"

_FLAGS = (
    *("-shared", "-fPIC", "-std=gnu11", "-pthread", "-DDOCA_PY_OWN_HEADERS", "-Wl,--no-undefined"),
    "-Wl,-z,now",  # nothing may be looked up while pages are being moved
    "-Wl,-z,nodelete",
    "-Wl,--default-symver",  # so that MPI's own libibverbs does not bind to our ibv_ functions
    f"-Wl,-soname,{NAME}",
)

_PACKING = """\
    const struct doca_py_kernel *kernel = find_kernel({stub});
    char packed[kernel ? kernel->argument_bytes + 1 : 1];
    va_list arguments;

    va_start(arguments, {last});
    if (kernel)
        kernel->pack(packed, arguments);
    va_end(arguments);
"""


def build_library(release: Release) -> bytes:
    key = cache.key_of(NAME, interface.key(), release, os.uname().machine)
    if (library := cache.get(key)) is None:
        cache.put(key, library := _compile(release))
    return library


def _compile(release: Release) -> bytes:
    command = compiler()
    if not command or shutil.which(command[0]) is None:
        raise BuildError(
            f"a C host needs a C compiler, and {' '.join(command)!r} is not installed. "
            "Install gcc or clang, or name one in CC"
        )
    sources = sorted((interface.FOLDER / "c").glob("*.c"))
    with work_directory() as work:
        for name, text in headers.headers(release).items():
            (work / name).parent.mkdir(exist_ok=True)
            (work / name).write_text(text)
        (work / "calls.c").write_text("\n".join(_generated(release, sources)))
        search = ["-I.", f"-I{interface.FOLDER / 'c'}"]
        outcome = run([*command, *_FLAGS, *search, "calls.c", *map(str, sources), "-o", NAME], work)
        if outcome.status:
            raise BuildError(f"{command[0]} cannot build the stand-in SDK:\n{outcome.output}")
        return (work / NAME).read_bytes()


def _generated(release: Release, sources: list[Path]) -> Iterator[str]:
    offsets = ", ".join(f"offsetof({tag}, {name})" for tag, name in interface.members())
    yield '#include "internal.h"'
    yield f'const char sdk_key[] = "{interface.key()}";'
    yield f"const uint64_t struct_offsets[] = {{{offsets}}};"
    yield "const size_t struct_offsets_size = sizeof struct_offsets;"
    written = "".join(path.read_text("utf-8") for path in sources)
    by_hand = set(re.findall(r"^\w[\w *]*?(\w+)\(", written, re.MULTILINE))
    for function in interface.functions_of(release):
        if function.name not in by_hand:
            body = _constant_body(function.name, release) or _forwarding_body(function)
            yield f"{headers.prototype(function)}\n{{\n{body}\n}}"


def _constant_body(name: str, release: Release) -> str | None:
    """The body of a function that programs call before they have a device, or with none."""
    if name in ("doca_version", "doca_version_runtime"):
        return "return DOCA_VERSION_STRING;"
    if name not in ("doca_error_get_name", "doca_error_get_descr"):
        return None
    cases = ""
    for status in headers.constants(release):
        if match := re.fullmatch(r"DOCA_(?:ERROR_(\w+)|(SUCCESS))", status):
            words = (match[1] or match[2]).replace("_", " ").capitalize()
            cases += f'case {status}: return "{status if name.endswith("name") else words}";\n'
    return f'switch (error) {{\n{cases}}}\nreturn "Unrecognized error code";'


def _forwarding_body(function: Function) -> str:
    words, packing = [_word(each) for each in function.parameters], ""
    if function.variadic:
        [stub] = [each.name for each in function.parameters if "KERNEL" in each.marks]
        packing = _PACKING.format(stub=stub, last=function.parameters[-1].name)
        words.append("(uint64_t)packed")
    array = f"(uint64_t[]){{{', '.join(words) or '0'}}}"
    call = f"forward(__func__, __builtin_return_address(0), {array}, {len(words)})"
    if function.result == USER_DATA:
        call = f"return ({USER_DATA}){{.u64 = {call}}}"
    elif function.result != "void":
        call = f"return ({function.result}){call}"
    return f"{packing}    {call};"


def _word(parameter: Parameter) -> str:
    if parameter.type.endswith(USER_DATA):
        return f"{parameter.name}.u64"
    by_value = parameter.type.startswith(("struct", "union")) and "*" not in parameter.type
    return f"(uint64_t){'&' * by_value}{parameter.name}"
