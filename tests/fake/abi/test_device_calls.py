"""Each modelled device call takes what its C prototype passes, as clang reads our headers."""

import json
import subprocess
from pathlib import Path

import pytest

from doca_py._fake.abi.device_calls import DECLARED, prototype
from doca_py._program.building.paths import INCLUDE_DIR
from doca_py._program.rv64.compiler import find_compiler

BITS = {"char": 8, "short": 16, "int": 32, "long": 64, "long long": 64}


def word(c_type, typedefs):
    """The width of a C type, and whether it is signed."""
    name = c_type.removeprefix("const ").strip()
    if name == "void":
        return None
    if "*" in name:
        return 64, False
    if name.startswith("enum "):
        return 32, False
    if name in typedefs:
        return word(typedefs[name], typedefs)
    return BITS[name.removeprefix("unsigned ").removeprefix("signed ")], "unsigned" not in name


@pytest.fixture(scope="module")
def declared_in_c():
    source = "".join(f'#include "{path}"\n' for path in sorted(Path(INCLUDE_DIR).rglob("*.h")))
    dump = ["-S", "-o", "/dev/null", "-Xclang", "-ast-dump=json", "-x", "c", "-"]
    done = subprocess.run(
        [*find_compiler().command([]), *dump], input=source, capture_output=True, text=True
    )
    nodes = json.loads(done.stdout)["inner"]
    typedefs = {n["name"]: n["type"]["qualType"] for n in nodes if n["kind"] == "TypedefDecl"}
    functions = {}
    for node in nodes:
        if node["kind"] == "FunctionDecl" and node["name"] in DECLARED:
            inner = [each for each in node.get("inner", ()) if each["kind"] == "ParmVarDecl"]
            parameters = [word(each["type"]["qualType"], typedefs) for each in inner]
            result = word(node["type"]["qualType"].partition("(")[0], typedefs)
            functions[node["name"]] = result, parameters, node.get("variadic", False)
    return functions


def test_each_call_matches_its_header(declared_in_c):
    # The compiler's support functions have no header.
    names = [name for name in DECLARED if not name.startswith("__")]
    modelled = {}
    for name in names:
        result, parameters, variadic = prototype(DECLARED[name])
        modelled[name] = result and result[:2], [each[:2] for each in parameters], variadic
    assert modelled == {name: declared_in_c.get(name) for name in names}
