"""Turns what a compiler or a linker printed into warnings, or a BuildError with a hint."""

from __future__ import annotations

import os
import re

from doca_py._errors import BuildError
from doca_py._program.building.tools import Outcome

NO_FLOATING_POINT = "the card has no floating point; use integers or fixed point"
NO_CONSTRUCTORS = (
    "the fake runs no constructors, and a card is not known to; call the function from an RPC"
)

_MOST_LINES = 40
_MOST_HINTS = 10
_ERROR = re.compile(r"^(.+?):(\d+):(?:\d+:)? (?:fatal )?error: ", re.MULTILINE)
_WARNING = re.compile(r"(?! *\d* \| )(?:.*[: ])?warning ?:", re.IGNORECASE)
_NOT_PART_OF_A_WARNING = re.compile(r"\d+ warnings? generated|In file included from |\s*$")
_LINK_PLACE = re.compile(r"^>>> (?:referenced by|defined at) (.+?):(\d+)(?: \((.+):\2\))?$", re.M)
_FLOAT_BUILTIN = re.compile(
    r"__(?:(?:add|sub|mul|div|neg|powi|cmp|unord|eq|ne|lt|le|gt|ge)[sdthx][fc][23]"
    r"|(?:fix|float|extend|trunc)\w*[sdthxb]f\w*)"
    r"|__gnu_[fh]2[fh]_ieee"
    r"|(?:sqrt|cbrt|hypot|fabs|floor|ceil|trunc|l{0,2}(?:round|rint)|nearbyint|pow|(?:ld|fr)exp"
    r"|(?:exp|log)(?:2|10)?|a?(?:sin|cos|tan)h?|atan2|copysign|fma|fmod|fmin|fmax)[fl]?"
)
_UNKNOWN_SDK_NAME = re.compile(
    r"error: (?:use of undeclared identifier |call to undeclared function |unknown type name "
    r"|(?='[^']+' file not found))"
    r"'(?:doca_|DOCA_|flexio_|FLEXIO_|libflexio|__dpa_|__DPA_|__extract_fields')"
)
_PARTIAL_HEADERS = (
    "Hint: check the name and its #include. If dpacc takes this code, the cause is doca_py's own "
    "device headers, which declare only part of the SDK."
)
_HINTS = {
    "flexio_os_window_read_barrier": "flexio_os_window_read_barrier is in no known SDK header; "
    "call __dpa_thread_window_read_inv() from <dpaintrin.h> before the loads",
    "flexio_os_window_write_barrier": "flexio_os_window_write_barrier is in no known SDK header; "
    "call __dpa_thread_window_writeback() from <dpaintrin.h> after the stores",
    "Floating-Point": NO_FLOATING_POINT,
    "'math.h' file not found": NO_FLOATING_POINT,
    "'doca_dpa_dev_buf_array.h' file not found": "this is code for DOCA 2.5, whose RDMA and copy "
    "calls differ; 2.10 or later is needed, where the header is <doca_dpa_dev_buf.h>",
    "'btf_decl_tag' attribute only applies": "the fake cannot take __dpa_global__ here; for an "
    "enum, leave the mark out and pass the value as an integer",
    "(Compressed Instructions)": "the fake runs no compressed instructions; "
    "write the full-size one, such as addi for c.addi",
    "byte order mark detected": "save the file as UTF-8",
    "unrecognized command-line option": "the fake builds with clang, which DOCA_PY_CC must name",
    "recompile with -fPIC": 'build the archive with -hostcc-options="-fPIC"',
    "undefined reference to `flexio_": "dpacc and FlexIO may belong to different releases",
    "undefined reference to `_dpacc_lib_": "install the development package of that DOCA library",
    "NVDPAFBF": "dpacc is older than the DOCA libraries; install both from one release",
    "flexio_dev_yield_and_retrigger": "if this name is undefined, FlexIO is older than the DOCA "
    "libraries; install both from one release",
}


def compile_error(
    outcome: Outcome, subject: str, directory: str, *, header_hints: list[str] | None = None
) -> BuildError:
    """The error for a tool that failed on `subject`, run in `directory`.

    `header_hints` is given if the build used our device headers, and not the SDK's.
    """
    file, line = None, None
    if (first := _ERROR.search(outcome.output)) and not first[1].startswith("<"):
        file, line = os.path.normpath(os.path.join(directory, first[1])), int(first[2])
    elif place := _link_place(outcome.output):
        file, line = place
    lines = outcome.output.strip().splitlines() or [f"the tool ended with status {outcome.status}"]
    if len(lines) > _MOST_LINES:
        start = outcome.output.count("\n", 0, first.start()) if first else 0
        lines = [*lines[start : start + _MOST_LINES], "(the error's .output has the rest)"]
    shown = map(_shorten, lines)
    hints = _hints(outcome.output, header_hints or [])
    if header_hints is not None and not hints and _UNKNOWN_SDK_NAME.search(outcome.output):
        hints = [_PARTIAL_HEADERS]
    message = "\n".join([f"{subject} did not build:", *shown, *hints])
    return BuildError(message, file=file, line=line, output=outcome.output)


def warnings_in(output: str) -> list[str]:
    """Each warning in a tool's output, with its excerpt and its notes."""
    found: list[list[str]] = []
    for line in output.splitlines():
        if _WARNING.match(line):
            found.append([])
        if found and not _NOT_PART_OF_A_WARNING.match(line):
            found[-1].append(_shorten(line))
    return ["\n".join(lines[:_MOST_LINES]) for lines in found]


def _shorten(line: str) -> str:
    return line if len(line) < 400 else line[:400] + " ..."


def link_error(outcome: Outcome, header_hints: list[str]) -> BuildError:
    """The error for a failed link, with each problem on a line that starts with its place."""
    reports = re.split(r"^\S*ld(?:\.lld)?: error: ", outcome.output, flags=re.M)[1:]
    found = [(_link_place(report), _describe(report)) for report in reports]
    with_a_line = {text for place, text in found if place and place[1]}
    problems, places = [], []
    for place, text in found:
        if (place and place[1]) or text not in with_a_line:
            places += [place] if place else []
            problems.append((f"{place[0]}:{place[1]}: " if place else "") + text)
    if not problems:
        return compile_error(outcome, "the program", os.sep)
    file, line = places[0] if places else (None, None)
    lines = ["the program did not link:", *list(dict.fromkeys(problems))[:_MOST_LINES]]
    message = "\n".join([*lines, *_hints(outcome.output, header_hints)])
    return BuildError(message, file=file, line=line, output=outcome.output)


def _describe(report: str) -> str:
    headline = report.splitlines()[0]
    problem, _, name = headline.partition(": ")
    if problem == "undefined symbol" and _FLOAT_BUILTIN.fullmatch(name):
        return f"error: {NO_FLOATING_POINT}"
    if problem == "duplicate symbol":
        others = [f"{m[3] or m[1]}:{m[2]}" for m in _LINK_PLACE.finditer(report)][1:]
        return f"error: {headline}" + "".join(f", also defined at {other}" for other in others)
    return f"error: {headline}"


def _link_place(report: str) -> tuple[str, int] | None:
    places = [(match[3] or match[1], int(match[2])) for match in _LINK_PLACE.finditer(report)]
    # Line 0 marks code that the optimiser merged from several lines.
    return next((place for place in places if place[1]), places[0] if places else None)


def _hints(output: str, header_hints: list[str]) -> list[str]:
    # Excerpts of the source are left out, since a comment there may mention anything.
    errors = re.sub(r"(?m)^ *\d* \| .*$", "", output)
    hints = [*header_hints[:_MOST_HINTS], *(h for sign, h in _HINTS.items() if sign in errors)]
    return [f"Hint: {hint}." for hint in dict.fromkeys(hints)]
