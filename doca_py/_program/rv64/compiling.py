"""Compiles sources to objects, and notes the files that the result depends on."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from doca_py._program.building import cache
from doca_py._program.building.diagnostics import compile_error, warnings_in
from doca_py._program.building.paths import INCLUDE_DIR, is_inside
from doca_py._program.building.tools import Outcome, run, work_directory
from doca_py._program.rv64 import unset_locals, volatiles
from doca_py._program.rv64.compiler import Compiler, find_compiler, include_dirs
from doca_py._program.rv64.headers import hints_for
from doca_py._program.rv64.macros import Macros

_MARKERS = {
    unset_locals.FLAG: unset_locals.mark_unset_locals,
    volatiles.FLAG: volatiles.mark_volatiles,
}
_SEARCH_FLAGS = ("-I", "-isystem", "-iquote", "-idirafter")
PATH_FLAGS = (*_SEARCH_FLAGS, "-L", "-include")
_NAMED_FILE = re.compile(
    rb"(?:#\s*include(?:_next)?|#\s*embed|__has_(?:include|include_next|embed)\s*\(|\.incbin|\.include)"
    rb'\s*\\?["<]([^">\\\n\0]+)'
)


def compile_objects(
    compiler: Compiler,
    sources: list[str],
    flags: list[str],
    directory: str,
    watched: set[str],
    warnings: list[str],
) -> dict[str, bytes]:
    """Each source's object file. This adds to `watched`, the build's inputs, and to `warnings`."""
    objects, read = {}, set(sources)
    markers = [mark for flag, mark in _MARKERS.items() if flag in flags]
    with work_directory() as work:
        target, rule = work / "unit.o", work / "unit.d"
        for source in sources:
            outputs = ["-MD", "-MT", "unit", "-MF", str(rule), "-o", str(target)]
            command = [*compiler.command(flags), *outputs]
            outcome = None
            if markers and source.endswith(".c"):
                outcome = _compile_marked(command, source, target, directory, markers)
            outcome = outcome or run([*command, "-c", source], directory)
            if outcome.status or not target.exists():
                hints = hints_for(compiler, outcome.output)
                raise compile_error(outcome, source, directory, header_hints=hints)
            warnings += warnings_in(outcome.output)
            objects[source] = target.read_bytes()
            target.unlink()
            read.update(_prerequisites(rule, directory))
    watched |= _dependencies(compiler, read, flags, directory)
    return objects


def _compile_marked(
    command: list[str],
    source: str,
    target: Path,
    directory: str,
    markers: Sequence[Callable[[str], str]],
) -> Outcome | None:
    """Compile by way of LLVM's text, which the markers edit. None if that fails, for any reason."""
    unoptimised = ["-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes"]
    first = run([*command, *unoptimised, source], directory)
    if first.status or not target.exists():
        return None
    module = target.replace(target.with_suffix(".ll"))
    text = module.read_text("latin-1")
    for mark in markers:
        text = mark(text)
    module.write_text(text, "latin-1")
    second = run([*command, "-c", "-x", "ir", str(module)], directory)
    return None if second.status else first._replace(output=first.output + second.output)


def read_macros(
    compiler: Compiler, sources: list[str], flags: list[str], directory: str
) -> tuple[Macros, ...]:
    """The macros of each C source. One that only dpacc can preprocess is left out."""
    found = []
    with work_directory() as work:
        for source in (source for source in sources if source.endswith(".c")):
            options = ["-w", "-E", "-dD", "-o", str(work / "unit.i"), source]
            if not run([*compiler.command(flags), *options], directory).status:
                found.append(Macros.from_preprocessed((work / "unit.i").read_bytes(), flags))
    return tuple(found)


def assembly_as_c(source: str, flags: list[str], directory: str) -> str:
    """An assembly file as one `__asm__` statement, for a compiler that only takes C."""
    with work_directory() as work:
        text = Path(source)
        if source.endswith(".S"):
            text = work / "unit.s"
            command = [*find_compiler().command(flags), "-E", "-P", source, "-o", str(text)]
            if (outcome := run(command, directory)).status:
                raise compile_error(outcome, source, directory)
        lines = [b".pushsection .text", *text.read_bytes().splitlines(), b".popsection"]
    escaped = (re.sub(rb"[^\w .,]", lambda byte: b"\\%03o" % ord(byte[0]), line) for line in lines)
    return "__asm__(\n" + "".join(f'"{line.decode()}\\n"\n' for line in escaped) + ");\n"


def watch_sources(sources: list[str], flags: list[str], directory: str, watched: set[str]) -> None:
    """Add to `watched` what another compiler's build of these sources depends on."""
    compiler, read = find_compiler(), set(sources)
    with work_directory() as work:
        rule = work / "unit.d"
        for source in sources:
            # -MG lists a header that only the other compiler has, where -M alone would stop.
            listing = ["-M", "-MG", "-MT", "unit", "-MF", str(rule)]
            run([*compiler.command(flags), *listing, source], directory)
            read.update(_prerequisites(rule, directory))
    watched |= _dependencies(compiler, read, flags, directory)


def _dependencies(compiler: Compiler, read: set[str], flags: list[str], directory: str) -> set[str]:
    if compiler.builtin_headers:  # These change only when the compiler does.
        read = {path for path in read if not is_inside(path, compiler.builtin_headers)}
    flag_files = {os.path.join(directory, flag[1:]) for flag in flags if flag.startswith("@")}
    search = [*_search_dirs(flags, directory), *include_dirs(compiler.release)]
    for folder in {*search, *map(os.path.dirname, read)}:
        if (listed := folder.replace("\\", "/")) != folder:  # as clang spells it in a make rule
            read |= {folder + path[len(listed) :] for path in read if is_inside(path, listed)}
    return flag_files | _with_shadowing_paths(read, search)


def _prerequisites(rule: Path, directory: str) -> list[str]:
    """The files in a make rule. Plain assembly has no preprocessor to write one."""
    text = os.fsdecode(cache.read(str(rule)) or b"").replace("\\\n", " ").partition(":")[2]
    words = re.findall(r"(?:\\ |[^ \n])+", text)
    paths = [re.sub(r"\\([ #])", r"\1", word).replace("$$", "$") for word in words]
    return [os.path.join(directory, path) for path in paths]


def split_flags(flags: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Each flag with its value, whether that is joined to it or the next word."""
    words = iter(flags)
    for word in words:
        flag = next((flag for flag in (*PATH_FLAGS, "-D", "-U") if word.startswith(flag)), None)
        yield (flag, word[len(flag) :] or next(words, "")) if flag else (word, "")


def _search_dirs(flags: Sequence[str], directory: str) -> list[str]:
    """The include folders that a list of flags names."""
    named = (value for flag, value in split_flags(flags) if flag in _SEARCH_FLAGS)
    found = [os.path.join(directory, folder) for folder in named]
    return [*found, directory] if "-include" in flags else found


def _with_shadowing_paths(files: Iterable[str], search: Sequence[str]) -> set[str]:
    """These files, and each path where a new header would shadow one that they include.

    The compiler lists neither the paths that it searched nor the files that assembly includes,
    so the files' text is searched for names too.
    """
    paths = set(files)
    pending = list(paths)
    # A macro can name a header, which the text does not show.
    homes = {os.path.dirname(path) for path in paths if not is_inside(path, INCLUDE_DIR)}
    for name in {os.path.relpath(p, d) for p in paths for d in search if is_inside(p, d)}:
        paths.update(os.path.join(folder, name) for folder in (*search, *homes))
    followed = set()
    while pending:
        path = pending.pop()
        if not os.path.isfile(path) or os.path.realpath(path) in followed:
            continue
        followed.add(os.path.realpath(path))
        for name in map(os.fsdecode, _NAMED_FILE.findall(cache.read(path) or b"")):
            tried = {os.path.join(folder, name) for folder in (os.path.dirname(path), *search)}
            paths |= tried
            pending += tried
    return paths
