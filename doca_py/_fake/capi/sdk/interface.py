"""The functions and the types that the stand-in SDK has."""

from __future__ import annotations

import functools
import hashlib
import re
from collections.abc import Mapping
from pathlib import Path

from doca_py._driver import declarations
from doca_py._driver.constants import CONSTANTS
from doca_py._driver.declarations import Function
from doca_py._releases import Release, parse_release

FOLDER = Path(__file__).parent

# The declarations leave an integer typedef's type to the SDK. Most are handles of 64 bits.
_NARROWER = {
    "doca_be32_t": "uint32_t",
    "doca_dpa_dev_log_level_t": "enum doca_dpa_dev_log_level",
    "doca_dpa_dev_mmap_t": "uint32_t",
    "doca_error_t": "enum doca_error",
    "doca_notification_handle_t": "int",
    "flexio_msg_dev_level": "uint8_t",
    "flexio_status": "enum flexio_status",
    "flexio_uar_device_id": "uint32_t",
}

_HANDLE_MEMBERS = {
    "struct ibv_device": ("name",),
    "struct ibv_context": ("device",),
    "struct ibv_mr": ("context", "pd", "addr"),
}
"""What C programs read from a handle, and the binding does not."""


@functools.cache
def functions() -> Mapping[str, Function]:
    extra = declarations.parse((FOLDER / "extra.h").read_text("utf-8")).functions
    return {name: forms[0] for name, forms in extra.items()} | dict(declarations.functions())


def functions_of(release: Release) -> list[Function]:
    def is_present(function: Function) -> bool:
        return "SINCE" not in function.marks or parse_release(function.marks["SINCE"]) <= release

    return list(filter(is_present, functions().values()))


@functools.cache
def destructors() -> Mapping[str, str]:
    """By the tag of its struct, the function that destroys an object."""
    return {
        each.parameters[0].type.split()[1]: name
        for name, each in declarations.functions().items()
        if len(each.parameters) == 1 and list(each.parameters[0].marks) == ["RELEASED"]
    }


def declared_types() -> list[str]:
    return list(dict.fromkeys(each for topic in declarations.topics() for each in topic.types))


@functools.cache
def aliases() -> Mapping[str, str]:
    """The type behind each typedef of an integer or a struct."""
    found = (re.fullmatch(r"typedef (int\.\.\.|struct \w+) (\w+);", t) for t in declared_types())
    return {
        name: _NARROWER.get(name, "uint64_t") if target == "int..." else target
        for target, name in (match.groups() for match in found if match)
    }


def members() -> list[tuple[str, str]]:
    """The structs' members that the fake uses. The library tells it their offsets in this order."""
    declared = [
        (tag, each.name) for tag, fields in declarations.structs().items() for each in fields
    ]
    return declared + [(tag, name) for tag, names in _HANDLE_MEMBERS.items() for name in names]


@functools.cache
def key() -> str:
    """A hash of all that the SDK is made from. A library and a fake must agree on it."""
    digest = hashlib.sha256(ascii(CONSTANTS).encode())
    for path in sorted([*FOLDER.rglob("*.[ch]"), *FOLDER.glob("*.py")]):
        digest.update(path.read_bytes())
    for path in sorted(declarations.FOLDER.glob("*.h")):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:32]
