"""Where something happened: a line of device code, or a line of the user's script."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from functools import lru_cache
from typing import NamedTuple

from doca_py._program.building.paths import is_inside, kernels_dir
from doca_py._program.dwarf.source_map import Frame, user_frame
from doca_py._program.rv64.image import Image
from doca_py._script import script_frame

_LONGEST_BACKTRACE = 16

Place = tuple["str | None", "int | None"]

c_place: ContextVar[Callable[[], Place] | None] = ContextVar("c_place", default=None)
"""Set on a thread that serves a C host program, whose line then stands for the script's."""


class SourceLocation(NamedTuple):
    """An instruction, and who ran it. It is cheap to keep for a finding that may never come."""

    image: Image
    pc: int
    who: object = None
    backtrace: Sequence[Frame] = ()
    variables: Sequence[str] = ()
    """The arguments and locals of each frame of the backtrace."""

    def with_variables(
        self, registers: Sequence[int], peek: Callable[[int, int], int | None]
    ) -> SourceLocation:
        from doca_py._fake.report.variables import describe_variables

        lines = describe_variables(self.image, self.pc, registers, peek, _LONGEST_BACKTRACE)
        return self._replace(variables=lines)

    def frames(self) -> Sequence[Frame]:
        return self.backtrace or self.image.locate(self.pc)

    def place(self) -> Place:
        """The file and line in the user's own source."""
        frame = user_frame(self.frames())
        return (frame.file, frame.line) if frame else (None, None)

    def is_bundled(self) -> bool:
        """Whether it is in doca_py's own kernels, which act for the host."""
        return is_inside(self.place()[0] or "", kernels_dir())

    def lines(self) -> list[str]:
        frames = self.frames()
        lines = [f"in {self.who}"] if self.who else []
        for index, frame in enumerate(frames[:_LONGEST_BACKTRACE]):
            lines.append(f"from {frame}")
            lines += [f"  with {text}" for text in self.variables[index : index + 1] if text]
        if len(frames) > _LONGEST_BACKTRACE:
            lines.append("and further frames")
        return lines

    def __str__(self) -> str:
        file, line = self.place()
        return f"{os.path.basename(file)}:{line}" if file else f"{self.pc:#x}"


def script_place() -> Place:
    if locate := c_place.get():
        return locate()
    frame = script_frame()
    if frame is None or frame.f_globals.get("__name__") == "threading":
        return None, None
    file = frame.f_code.co_filename
    return ("IPython" in sys.modules and _cell_of(file)) or file, frame.f_lineno


def _cell_of(file: str) -> str | None:
    """Such as "Cell In[3]". A notebook compiles each cell under a file name that means nothing."""
    shell = getattr(sys.modules["IPython"], "get_ipython", lambda: None)()
    name_code = getattr(getattr(shell, "compile", None), "format_code_name", None)
    return " ".join(name_code(file) or ()) if name_code else None


def script_line() -> str:
    """Where the user's script is now, such as "script.py:12"."""
    return _line_name(*script_place())


@lru_cache(maxsize=256)
def _line_name(file: str | None, line: int | None) -> str:
    if file and line is None:
        return file
    return f"{os.path.basename(file)}:{line}" if file else "a background thread of doca_py"
