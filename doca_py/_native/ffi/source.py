"""Writes the C source of the cffi module."""

from __future__ import annotations

import contextlib
import io
from collections.abc import Iterable, Iterator

import cffi

from doca_py._driver.declarations import Function, callbacks
from doca_py._native.ffi.probe import Binding, includes

_C_LIBRARY = """
FILE *fopen(const char *, const char *);
void setlinebuf(FILE *);
int fclose(FILE *);
"""


def module_source(name: str, binding: Binding) -> str:
    builder = cffi.FFI()
    builder.cdef(_cdef(binding))
    preamble = [includes(["stdio.h", *binding.headers]), *binding.assertions]
    builder.set_source(name, "\n".join(preamble))
    code = io.StringIO()
    with contextlib.redirect_stdout(io.StringIO()):
        builder.emit_c_code(code)  # type: ignore[arg-type]
    return code.getvalue()


def _cdef(binding: Binding) -> str:
    lines = [*binding.types, _C_LIBRARY]
    for struct, members in binding.structs.items():
        listed = " ".join(f"{member.spelled};" for member in members)
        lines.append(f"{struct} {{ {listed} ...; }};")
    lines += dict.fromkeys(_callback_declarations(binding.functions))
    # Variadic functions are called by a program's trampolines, not from here.
    lines += (f"{each.spelled(each.name)};" for each in binding.functions if not each.variadic)
    lines += (f"#define {name} ..." for name in binding.constants)
    return "\n".join(lines)


def _callback_declarations(functions: Iterable[Function]) -> Iterator[str]:
    # The C compiler builds an `extern "Python"` function, so unions arrive by the platform's own
    # rules. `ffi.callback` goes through libffi, which cannot pass them.
    for function in functions:
        for parameter in function.parameters:
            if callback := callbacks().get(parameter.type):
                yield f"typedef {callback.spelled(f'(*{callback.name})')};"
                yield f'extern "Python" {callback.spelled(function.entry_point(parameter))};'
