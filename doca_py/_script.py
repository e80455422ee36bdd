"""Finds the user's own line, so that warnings and findings point there and not into the library."""

import contextlib
import os
import sys
import warnings
from types import FrameType

from doca_py._errors import DpaWarning
from doca_py._finding import Finding

_LIBRARY = os.path.dirname(__file__) + os.sep, contextlib.__file__


def script_frame() -> FrameType | None:
    """This thread's innermost frame outside the library."""
    frame: FrameType | None = sys._getframe(2)  # the caller is always the library
    while frame and frame.f_code.co_filename.startswith(_LIBRARY):
        frame = frame.f_back
    return frame


def warn(text: str, finding: Finding | None = None) -> None:
    """Issue a DpaWarning at that frame's line."""
    frame = script_frame() or sys._getframe(1)  # there is none while Python exits
    place, names = (frame.f_code.co_filename, frame.f_lineno), frame.f_globals
    seen, module = names.setdefault("__warningregistry__", {}), names.get("__name__", "<string>")
    warnings.warn_explicit(DpaWarning(text, finding), DpaWarning, *place, module, seen)
