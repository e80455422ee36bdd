"""The exceptions and the warning that doca_py raises."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from doca_py._finding import Finding


class Error(Exception):
    """The base of every exception that doca_py raises."""

    __module__ = "doca_py"

    def __init_subclass__(cls) -> None:
        # Tracebacks then show the name that users catch.
        if cls.__module__ == __name__ and not cls.__name__.startswith("_"):
            cls.__module__ = "doca_py"

    def __reduce__(self) -> tuple[Any, ...]:
        # The default would call __init__ with `args`, and subclasses take other arguments.
        return type(self).__new__, (type(self),), {**vars(self), "args": self.args}


class ArgumentTypeError(Error, TypeError):
    """An argument is of the wrong type, or there are too many or too few."""


class ArgumentValueError(Error, ValueError):
    """An argument has the right type and a value that cannot be used."""


class UnknownNameError(ArgumentValueError, LookupError):
    """A program has no kernel, struct or constant of that name."""


class ClosedError(Error, ValueError):
    """An object was used after it, or its parent, was closed."""


class StateError(Error, RuntimeError):
    """The call cannot be made now, such as after a fork or from a stream's own callback."""


class BackendError(Error):
    """No usable backend, or the backend in use cannot do what was asked."""


class BuildError(Error):
    """A program did not build.

    `file` and `line` locate the first error, where the compiler names one, and `output` is all
    that the compiler printed.
    """

    def __init__(
        self, message: str, *, file: str | None = None, line: int | None = None, output: str = ""
    ) -> None:
        super().__init__(message)
        self.file = file
        self.line = line
        self.output = output


class DocaError(Error):
    """A DOCA, FlexIO or verbs call failed.

    `function` is the C function, `name` its status (such as `"DOCA_ERROR_BAD_STATE"`), `code` the
    status as a number, and `causes` the likely reasons.
    """

    def __init__(
        self, function: str, name: str, code: int, detail: str = "", causes: Iterable[str] = ()
    ) -> None:
        self.function = function
        self.name = name
        self.code = code
        self.causes = tuple(causes)
        lines = [f"{function} failed with {name}" + (f": {detail}" if detail else "")]
        if self.causes:
            lines += ["Likely causes:", *(f"  - {cause}" for cause in self.causes)]
        super().__init__("\n".join(lines))


class _ExplainedError(Error):
    """An error that comes with what the fake's checks found, and the device's state."""

    def __init__(self, summary: str, findings: Iterable[Finding] = (), state: str = "") -> None:
        self.findings = tuple(findings)
        self.state = state
        super().__init__("\n\n".join(filter(None, [summary, *map(str, self.findings), state])))


class KernelFault(_ExplainedError):
    """Device code failed, and its context or process is dead. See `findings`."""


class WaitTimeout(_ExplainedError, TimeoutError):
    """A wait ran out, or nothing could still end it. See `findings` and `state`."""


class FindingsError(_ExplainedError, AssertionError):
    """A run under `explore` ended with findings."""


class DpaWarning(UserWarning):
    """A finding that is not fatal (in `finding`), a fallback, or a clean-up that failed."""

    __module__ = "doca_py"

    def __init__(self, message: str, finding: Finding | None = None) -> None:
        super().__init__(message)
        self.finding = finding
