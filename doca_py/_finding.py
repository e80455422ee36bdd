"""What one of the fake's checks found."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

from doca_py._public import public


@public
@dataclass
class Finding:
    """One mistake at one place in the C source.

    `hint` is the cure, `details` are further lines (the thread, the backtrace, the other side of
    a race), and `count` is how often it happened there.
    """

    code: str
    severity: Literal["error", "warning"]
    message: str
    file: str | None
    line: int | None
    hint: str
    details: tuple[str, ...] = ()
    count: int = field(default=1, compare=False)

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}: " if self.file else ""
        repeats = f" ({self.count} times)" if self.count > 1 else ""
        head = f"{place}{self.severity}: {self.message} [{self.code}]{repeats}"
        return "\n  ".join([head, *self.details, f"cure: {self.hint}"])
