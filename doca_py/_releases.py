"""The DOCA releases that doca_py supports, and what is known to differ between them."""

from __future__ import annotations

import os
from typing import NamedTuple

from doca_py._errors import ArgumentTypeError, ArgumentValueError

Version = tuple[int, int]

# From package lists and upgrade logs; NVIDIA's own table is not public.
COMPANIONS: dict[Version, dict[str, Version]] = {
    (2, 5): {"dpacc": (1, 6)},
    (2, 9): {"dpacc": (1, 9), "FlexIO": (24, 10)},
    (2, 10): {"FlexIO": (25, 1)},
    (3, 0): {"FlexIO": (25, 4)},
    (3, 1): {"dpacc": (1, 12), "FlexIO": (25, 7)},
    (3, 2): {"dpacc": (2, 0), "FlexIO": (25, 10)},
    (3, 4): {"FlexIO": (26, 4)},
}


class Release(NamedTuple):
    """A DOCA release. It compares as a pair, as in `release >= (3, 1)`."""

    major: int
    minor: int

    def __str__(self) -> str:
        return f"{self.major}.{self.minor}"

    @property
    def flexio(self) -> Version:
        """Its FlexIO or, where that is not on record, the last one before it that is."""
        known = (tools for doca, tools in COMPANIONS.items() if doca <= self)
        return max(tools["FlexIO"] for tools in known if "FlexIO" in tools)

    @property
    def flexio_requested(self) -> Version:
        """What `doca_dpa_start` gives to `flexio_version_set`.

        The 2.10 library asks for 25.1. Later ones are inferred from NVIDIA's samples, which still
        ask for 25.4 in DOCA 3.3.
        """
        return min(self.flexio, (25, 4))

    @property
    def max_argument_bytes(self) -> int | None:
        """The limit on the arguments of an RPC or a launch. None where it is not known."""
        return 256 if self == (2, 10) else None


RELEASES = (Release(2, 10), *(Release(3, minor) for minor in range(7)))
OLDEST, NEWEST = RELEASES[0], RELEASES[-1]


def parse_release(text: object, what: str = "release") -> Release:
    """The release that "2.10", or a whole version such as "2.10.0087", names."""
    if not isinstance(text, str):
        raise ArgumentTypeError(f'{what} must be a string such as "2.10", not {text!r}')
    for release in RELEASES:
        if f"{text.strip()}.".startswith(f"{release}."):
            return release
    raise ArgumentValueError(f"{what} must be one of {', '.join(map(str, RELEASES))}, not {text!r}")


def named_release(option: object, what: str = "release") -> Release | None:
    """The release that an option names, or else DOCA_PY_RELEASE."""
    if option is not None:
        return parse_release(option, what)
    text = os.environ.get("DOCA_PY_RELEASE", "").strip()
    return parse_release(text, "DOCA_PY_RELEASE") if text else None
