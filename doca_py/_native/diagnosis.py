"""Checks that a machine is ready for the native backend. Each failure comes with its cure."""

from __future__ import annotations

import os
import resource
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from doca_py._driver import declarations
from doca_py._errors import BackendError, DocaError
from doca_py._native.cards import Card, find_cards, without_dpa
from doca_py._native.ffi.build import find_packages
from doca_py._native.ffi.module import find_stamp, load_module
from doca_py._native.runtime import NativeRuntime
from doca_py._program.dpacc import sdk
from doca_py._program.dpacc.tool import dpacc_version, find_dpacc
from doca_py._releases import COMPANIONS, NEWEST

Status = Literal["ok", "warning", "failed", "absent", "skipped"]

_INSTALL = "Install the DOCA SDK in full (the doca-all profile), all from one release."
_LITTLE_LOCKED_MEMORY = 64 << 20
_FIRST_WITH_ATTRIBUTES = (3, 2)


class Check(NamedTuple):
    name: str
    status: Status
    detail: str
    cure: str | None = None


def diagnose() -> list[Check]:
    cards = find_cards()
    doca = sdk.doca_version()
    flexio, dpacc = sdk.package_version("libflexio"), dpacc_version()
    try:
        sdk.refuse_stand_in()
    except BackendError:
        doca = flexio = dpacc = None  # `_headers` says why
    checks = [
        _card(cards),
        _permissions(cards),
        _headers(),
        _installed("flexio", flexio),
        _installed("dpacc", dpacc),
        _one_release(doca, {"FlexIO": flexio, "dpacc": dpacc}),
        _attributes_tool(doca, dpacc),
        *_binding(),
    ]
    wants_a_card = any(
        card.model.has_dpa or (card.model.has_dpa is None and doca) for card in cards
    )
    if wants_a_card:
        return checks
    # Without a DPA, a missing SDK is not a failure: the fake does not need it.
    return [each._replace(status="absent") if each.status == "failed" else each for each in checks]


def _card(cards: list[Card]) -> Check:
    if not cards:
        cure = "If there should be one, see whether `lspci -d 15b3:` lists it."
        return Check("card", "absent", "no BlueField or ConnectX", cure)
    found = ", ".join(map(str, cards))
    if all(card.model.has_dpa is False for card in cards):
        return Check("card", "absent", found, without_dpa(cards))
    return Check("card", "ok", found)


def _permissions(cards: list[Card]) -> Check:
    if not cards:
        return Check("permissions", "skipped", "no card")
    folder = Path(os.environ.get("DOCA_PY_DEVFS") or "/dev", "infiniband")
    nodes = sorted(folder.glob("uverbs*"))
    if not nodes:
        cure = "Run `modprobe mlx5_ib ib_uverbs`. In a container, pass /dev/infiniband through."
        return Check("permissions", "warning", f"there is no {folder}/uverbs*", cure)
    if not any(os.access(node, os.R_OK | os.W_OK) for node in nodes):
        cure = "Run as root, or give this user read and write access to it."
        return Check("permissions", "failed", f"this user cannot open {nodes[0]}", cure)
    limit, _ = resource.getrlimit(resource.RLIMIT_MEMLOCK)
    if os.geteuid() and 0 <= limit < _LITTLE_LOCKED_MEMORY:
        cure = "Raise it with `ulimit -l unlimited`, or in /etc/security/limits.conf."
        return Check("permissions", "warning", f"only {limit >> 10} KiB may be locked", cure)
    return Check("permissions", "ok", f"{folder} is usable")


def _headers() -> Check:
    try:
        version = find_packages()["doca-dpa"].version
    except BackendError as error:
        return _failure("doca-headers", error)
    if sdk.version_numbers(version)[:2] > NEWEST:
        detail = f"{version} is newer than {NEWEST}, the newest known"
        return Check("doca-headers", "warning", detail, "If something fails, upgrade doca_py.")
    return Check("doca-headers", "ok", version)


def _installed(name: str, version: str | None) -> Check:
    if version is None:
        return Check(name, "failed", f"not found under {sdk.prefix()}", _INSTALL)
    return Check(name, "ok", version)


def _one_release(doca: str | None, tools: dict[str, str | None]) -> Check:
    found = {tool: version for tool, version in tools.items() if version}
    if doca is None or not found:
        return Check("release", "skipped", "nothing to compare")
    verdicts = {f"{tool} {v}": _belongs(tool, v, doca) for tool, v in found.items()}
    if mismatched := [tool for tool, verdict in verdicts.items() if verdict is False]:
        detail = f"not from the release of DOCA {doca}: {', '.join(mismatched)}"
        return Check("release", "failed", detail, _INSTALL)
    if unknown := [tool for tool, verdict in verdicts.items() if verdict is None]:
        detail = f"no conflict is known, but DOCA {doca} is not on record with "
        return Check("release", "ok", detail + " or ".join(unknown))
    return Check("release", "ok", f"DOCA {doca} comes with {' and '.join(verdicts)}")


def _belongs(tool: str, version: str, doca: str) -> bool | None:
    """Whether "dpacc" or "FlexIO" of this version comes with that DOCA. None if it is not known."""
    release, found = sdk.version_numbers(doca)[:2], sdk.version_numbers(version)[:2]
    known = {each: tools[tool] for each, tools in COMPANIONS.items() if tool in tools}
    if release in known:
        return found == known[release]
    for other, theirs in known.items():
        if (other < release and found < theirs) or (other > release and found > theirs):
            return False
        # Each version belongs to one release, except that dpacc 2.0 may ship after DOCA 3.2 too.
        if found == theirs and theirs != (2, 0):
            return False
    return None


def _attributes_tool(doca: str | None, dpacc: str | None) -> Check:
    if not (doca and dpacc):
        return Check("attributes", "skipped", "needs DOCA and dpacc")
    if tool := find_dpacc().attributes_tool:
        return Check("attributes", "ok", tool)
    if sdk.version_numbers(doca)[:2] < _FIRST_WITH_ATTRIBUTES:
        return Check("attributes", "skipped", f"not used by DOCA {doca}")
    detail = "dpa-app-attributes2blob is not beside dpacc, so a notified thread may never wake"
    return Check("attributes", "warning", detail, _INSTALL)


def _binding() -> Iterator[Check]:
    """Check the module, the runtime and the DPA in order. A failure skips the later checks."""
    steps = {"cffi-module": _module, "doca-runtime": _runtime, "dpa": _capability}
    broken = None
    for name, step in steps.items():
        if broken:
            yield Check(name, "skipped", f"needs {broken}")
            continue
        try:
            yield step()
        except BackendError as error:
            broken = name
            yield _failure(name, error)


def _module() -> Check:
    return Check("cffi-module", "ok", str(find_stamp().module))


def _runtime() -> Check:
    module = load_module()
    lacking = [
        name
        for name, function in declarations.functions().items()
        if not (function.variadic or "OPTIONAL" in function.marks or hasattr(module.lib, name))
    ]
    if not lacking:
        return Check("doca-runtime", "ok", module.doca_version)
    cure = (
        "If you need them, install their development package (doca-rdma also needs librdmacm's) "
        "and run `doca-py build-ffi`."
    )
    detail = f"{module.doca_version}, without {', '.join(lacking)}"
    return Check("doca-runtime", "warning", detail, cure)


def _capability() -> Check:
    runtime = NativeRuntime(timeout=0)
    cure = (
        "Load the mlx5 driver, and update the firmware to that of this DOCA release. "
        "A virtual machine needs the physical function."
    )
    try:
        capable = runtime.capable_devices()
    except DocaError as error:
        return Check("dpa", "failed", str(error), cure)
    finally:
        runtime.close()
    if capable:
        return Check("dpa", "ok", ", ".join(capable))
    cards = find_cards()
    status: Status = "failed" if any(card.model.has_dpa for card in cards) else "absent"
    return Check("dpa", status, "DOCA finds no device with a DPA", without_dpa(cards) or cure)


def _failure(name: str, error: BackendError) -> Check:
    """Our messages say what is wrong in the first sentence, and what to do in the rest."""
    problem, _, cure = str(error).partition(". ")
    return Check(name, "failed", problem, cure)
