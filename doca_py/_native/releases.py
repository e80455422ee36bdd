"""The installed versions of DOCA and dpacc, and whether they are supported and belong together."""

from __future__ import annotations

from doca_py._errors import BackendError
from doca_py._program.dpacc.sdk import declared_version, package_version, version_numbers
from doca_py._releases import COMPANIONS, OLDEST


def doca_version() -> str | None:
    # Before 2.10 there may be one package for all of DOCA.
    names = "doca-common", "doca"
    versions = (find(name) for find in (package_version, declared_version) for name in names)
    return next(filter(None, versions), None)


def dpacc_version() -> str | None:
    from doca_py._program.dpacc.tool import find_dpacc

    try:
        return find_dpacc().version
    except BackendError:
        return None


def refuse_old(version: str, what: str) -> None:
    """Older releases export the same symbols with other arguments, so no call is safe."""
    if version_numbers(version)[:2] < OLDEST:
        raise BackendError(
            f"{what} {version} is too old: doca_py needs DOCA {OLDEST} or later. "
            "Upgrade DOCA, then run `doca-py build-ffi`."
        )


def belongs(tool: str, version: str, doca: str) -> bool | None:
    """Whether "dpacc" or "FlexIO" of this version comes with that DOCA. None if it is not known."""
    release, found = version_numbers(doca)[:2], version_numbers(version)[:2]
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
