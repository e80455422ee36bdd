"""The stand-in's headers: those in `include/`, filled in from the package's declarations."""

from __future__ import annotations

import re
from collections.abc import Iterator

from doca_py._driver import declarations
from doca_py._driver.constants import CONSTANTS
from doca_py._driver.declarations import Function
from doca_py._fake.capi.sdk import interface
from doca_py._releases import Release

# The header that holds all the names with a prefix.
_FAMILIES = {
    "doca_py/doca.h": "doca_",
    "doca_py/flexio.h": "flexio_",
    "infiniband/verbs.h": "ibv_",
    "infiniband/mlx5dv.h": "mlx5dv_",
}
_OTHER_HEADERS = ("doca_compat.h", "doca_common_defines.h", "libflexio/flexio_ver.h")
_WITH_VERBS = ("doca_rdma.h", "doca_rdma_bridge.h", "doca_verbs_bridge.h")

# An enum's members start with its name in capitals, except for these.
_ENUMS = {
    "doca_access_flag": "DOCA_ACCESS_FLAG_",
    "doca_ctx_states": "DOCA_CTX_STATE_",
    "doca_dpa_dev_log_level": "DOCA_DPA_DEV_LOG_LEVEL_",
    "doca_error": "DOCA_(SUCCESS|ERROR_)",
    "doca_log_level": "DOCA_LOG_LEVEL_",
    "doca_task_submit_flag": "DOCA_TASK_SUBMIT_FLAG_",
    "flexio_affinity_type": "FLEXIO_AFFINITY_",
    "flexio_cqe_comp_type": "FLEXIO_CQE_COMP_",
    "flexio_hw_model_id": "FLEXIO_HW_MODEL_",
    "flexio_status": "FLEXIO_STATUS_",
    "ibv_access_flags": "IBV_ACCESS_",
    "ibv_port_state": "IBV_PORT_",
}
_DEVICE_ONLY = re.compile(r"DOCA_DPA_DEV_(?!LOG_LEVEL)|FLEXIO_DEV_")


def headers(release: Release) -> dict[str, str]:
    """The text of each header, by the name that includes it."""
    folder = interface.FOLDER / "include"
    texts = {
        path.relative_to(folder).as_posix(): path.read_text("utf-8") for path in folder.rglob("*.h")
    }
    present = {function.name for function in interface.functions_of(release)}
    topics = [topic for topic in declarations.topics() if not present.isdisjoint(topic.functions)]
    for name in [*(name for topic in topics for name in topic.headers), *_OTHER_HEADERS]:
        included = ["doca_py/flexio.h" if "flexio" in name else "doca_py/doca.h"]
        included += ["infiniband/verbs.h"] * (name in _WITH_VERBS)
        texts.setdefault(name, "".join(f"#include <{each}>\n" for each in included))
    for name, prefix in _FAMILIES.items():
        texts[name] = _fill(texts[name], prefix, release)
    return texts


def prototype(function: Function, name: str = "") -> str:
    parameters = [each.spelled for each in function.parameters] + ["..."] * function.variadic
    return f"{function.result} {name or function.name}({', '.join(parameters) or 'void'})"


def constants(release: Release) -> dict[str, int]:
    major, minor = release.flexio
    values = {name: value for name, value in CONSTANTS.items() if not _DEVICE_ONLY.match(name)}
    values["FLEXIO_CURRENT_VERSION"] = major << 24 | minor << 16
    values["DOCA_VERSION_MAJOR"], values["DOCA_VERSION_MINOR"] = release
    values["DOCA_VERSION_PATCH"] = 0
    if release < (3, 1):
        del values["DOCA_ERROR_DEVICE_FATAL_ERROR"]
    return values


def _fill(template: str, prefix: str, release: Release) -> str:
    later = "\n".join(_structs_and_functions(template, prefix, release))
    # A tag that a prototype mentions first would be local to that prototype.
    tags = sorted(set(re.findall(r"\bstruct \w+(?= \*)", template + later)))
    types = "\n".join([*(f"{tag};" for tag in tags), *_types(template, prefix, release)])
    return template.replace("\n@types", f"\n{types}").replace("\n@functions", f"\n{later}")


def _types(template: str, prefix: str, release: Release) -> Iterator[str]:
    left = {n: v for n, v in constants(release).items() if n.startswith(prefix.upper())}
    declared = re.findall(r"enum (\w+) \{", " ".join(interface.declared_types()))
    for enum, start in ({name: f"{name.upper()}_" for name in declared} | _ENUMS).items():
        if enum.startswith(prefix):
            names = [name for name in left if re.match(start, name)]
            members = ",\n".join(f"    {name} = {left.pop(name)}" for name in names)
            yield f"enum {enum} {{\n{members}\n}};"
    written = re.findall(r"\w+", " ".join(re.findall(r"#define \w+|enum \w+ \{[^}]*", template)))
    yield from (f"#define {name} {value}" for name, value in left.items() if name not in written)
    if prefix == "doca_":
        yield f'#define DOCA_VERSION_STRING "{release}.0000"'
    for name, target in interface.aliases().items():
        if name.startswith(prefix):
            yield f"typedef {target} {name};"
    yield from (t for t in interface.declared_types() if t.startswith(f"typedef void {prefix}"))


def _structs_and_functions(template: str, prefix: str, release: Release) -> Iterator[str]:
    for tag, members in declarations.structs().items():
        if f" {prefix}" in tag and f"{tag} {{" not in template:
            yield "".join([f"{tag} {{\n", *(f"    {each.spelled};\n" for each in members), "};"])
    for name, callback in declarations.callbacks().items():
        if name.startswith(prefix):
            yield f"typedef {prototype(callback, f'(*{name})')};"
    for function in interface.functions_of(release):
        if function.name.startswith(prefix):
            yield f"{prototype(function)};"
