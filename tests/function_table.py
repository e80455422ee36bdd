"""Writes docs/functions.md from the code: `python -m tests.function_table`."""

import ast
import inspect
import re
import subprocess
import textwrap
from collections import defaultdict
from pathlib import Path

from doca_py._driver import declarations
from doca_py._driver.interface import Driver
from doca_py._fake.abi.device_calls import DECLARED
from doca_py._fake.driver import FakeDriver, is_modelled
from doca_py._program.building.paths import INCLUDE_DIR
from doca_py._program.rv64.compiler import find_compiler
from tests.sdk import facts

ROOT = Path(__file__).parent.parent
PAGE = ROOT / "docs" / "functions.md"

INTRODUCTION = """\
# C functions

Which C functions work where. `python -m tests.function_table` generates this page from the code.

| Side | Functions | Bound | Modelled |
|---|---|---|---|
{summary}

A host function is **bound** if `device.driver` has it on a card, provided that the installed SDK
does. It is **modelled** if the fake's driver carries it out: a call that is always refused is not.
A host function that is not listed is neither.

A device function needs no binding, because dpacc links NVIDIA's libraries. It is **modelled** if
the fake runs it, and **inline** if the fake's header holds its code. Any other builds for the fake,
and faults with `not-modelled` if a kernel reaches it. `doca-py build` lists those for each kernel.
Macros, such as the fences, the spin locks and `flexio_dev_window_*`, are not listed.
DOCA 2.5 and 3.0 end a fence macro in a semicolon, so for dpacc put braces round one that comes
before `else` or a closing `while`.

The fake also has `<assert.h>`, `<inttypes.h>`, `<stdlib.h>` with no allocator, the compiler's own
headers, the numbers of `doca_version.h`, and the handle types of `doca_mmap.h`, `doca_buf_array.h`
and `doca_sync_event.h`. The card's C library is not fully published, and may be smaller. DOCA 2.5's
RDMA and copy calls, whose arguments differ, are not declared, nor is `libflexio-os`.
"""

_LINE_MARKER = r'# \d+ "([^"]*)".*\n'
_NOT_FUNCTIONS = r"\{[^{}]*\}|__attribute__\(\(.*?\)\)+|typedef[^;{]*;"
_FUNCTION = r"(static[^;()]*)?\b(\w+)\("


def only_refuses(function):
    """Whether every path through a function ends in a `raise`, as the base Driver's methods do."""
    source = textwrap.dedent(inspect.getsource(getattr(function, "model", function)))
    definition = ast.parse(source).body[0]
    if not isinstance(definition, ast.FunctionDef):
        return False  # the lambda of a getter, a setter or a method
    nodes = [node for statement in definition.body for node in ast.walk(statement)]
    return not any(isinstance(node, ast.Return) for node in nodes) and _raises(definition.body)


def _raises(block):
    return any(
        isinstance(statement, ast.Raise)
        or (isinstance(statement, ast.If) and _raises(statement.body) and _raises(statement.orelse))
        or ast.unparse(statement).startswith("require(False,")
        for statement in block
    )


def host_functions():
    """For each header, and each function in it: whether it is bound, and whether it is modelled."""
    bound = declarations.functions()
    header_of = facts.headers()
    headers = defaultdict(dict)
    for name in {*bound, *header_of}:
        method = getattr(FakeDriver, name, None)
        modelled = method is not getattr(Driver, name, None) and not only_refuses(method)
        headers[header_of[name]][name] = [
            "yes" if has else "no" for has in (name in bound, modelled)
        ]
    return headers


def is_run(name):
    """A device call that always faults, as `flexio_dev_error` does, may be doing its job."""
    call = DECLARED.get(name)
    is_refused = call and only_refuses(call) and '"not-modelled"' in inspect.getsource(call)
    return is_modelled(name) and not is_refused


def device_functions():
    """For each header of the fake, and each function in it: how the fake has it."""
    paths = sorted(Path(INCLUDE_DIR).rglob("*.h"))
    source = "".join(f'#include "{path}"\n' for path in paths)
    command = [*find_compiler().command([]), "-E", "-x", "c", "-"]
    text = subprocess.run(command, input=source, capture_output=True, text=True, check=True).stdout
    _, *pieces = re.split(_LINE_MARKER, text)
    texts = defaultdict(str)
    for path, piece in zip(pieces[::2], pieces[1::2], strict=True):
        texts[Path(path)] += piece
    headers = defaultdict(dict)
    for path in paths:
        for static, name in re.findall(_FUNCTION, re.sub(_NOT_FUNCTIONS, " ", texts[path])):
            how = "inline" if static else "yes" if is_run(name) else "no"
            header = re.sub(r"since-[\d.]+/", "", path.relative_to(INCLUDE_DIR).as_posix())
            headers[header][name] = [how]
    return headers


def section(title, columns, headers):
    lines = [f"\n## {title}"]
    for header, functions in sorted(headers.items()):
        lines += [f"\n### `{header}`\n", f"| Function | {' | '.join(columns)} |"]
        lines.append("|---" * (len(columns) + 1) + "|")
        lines += [f"| `{name}` | {' | '.join(functions[name])} |" for name in sorted(functions)]
    return "\n".join(lines) + "\n"


def page():
    host, device = host_functions(), device_functions()
    hosts, devices = ([row for h in side.values() for row in h.values()] for side in (host, device))
    bound, modelled = (column.count("yes") for column in zip(*hosts, strict=True))
    summary = (
        f"| [Host](#host) | {len(hosts)} | {bound} | {modelled} |\n"
        f"| [Device](#device) | {len(devices)} | | {len(devices) - devices.count(['no'])} |"
    )
    return (
        INTRODUCTION.format(summary=summary)
        + section("Host", ["Bound", "Modelled"], host)
        + section("Device", ["Modelled"], device)
    )


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
