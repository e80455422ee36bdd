"""Shows the user a warning about a build."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Iterable

from doca_py._errors import DpaWarning
from doca_py._script import script_frame, warn

_MOST_SHOWN = 20


def show_tool_warnings(texts: Iterable[str]) -> None:
    """Show a build's warnings as one, without the repeats from shared headers or targets."""
    unique = list(dict.fromkeys(texts))
    if len(unique) > _MOST_SHOWN:
        unique[_MOST_SHOWN:] = [f"(and {len(unique) - _MOST_SHOWN} more)"]
    if unique:
        show_warning("\n".join(["the program built with warnings:", *unique]))


def show_warning(text: str) -> None:
    """Issue a DpaWarning at the user's line. It never raises, since the build has succeeded.

    A filter that turns warnings into errors is meant for findings. The compiler has -Werror.
    """
    try:
        warn(text)
    except DpaWarning as warning:
        frame = script_frame() or sys._getframe()
        warnings.showwarning(warning, DpaWarning, frame.f_code.co_filename, frame.f_lineno)
