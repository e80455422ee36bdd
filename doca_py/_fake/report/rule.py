"""One kind of finding, and the exception that makes one fatal."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Literal, NamedTuple


class Rule(NamedTuple):
    code: str
    severity: Literal["error", "warning"]
    meaning: str
    cure: str
    evidence: str
    """Starts with "documented", "observed" (in NVIDIA's compiled code), "reported" or "assumed"."""
    default: bool = True
    """False for a warning that needs `checks="all"`."""


class Fault(Exception):
    """Raised in a device call or a queued operation to kill the context or process.

    `hint` replaces the rule's cure.
    """

    def __init__(
        self, code: str, message: str, details: Iterable[str] = (), hint: str | None = None
    ) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message
        self.details = tuple(details)
        self.hint = hint
