"""The host's half of an app: its executable as data, a stub for each kernel, and a constructor."""

from __future__ import annotations

import json
from collections.abc import Iterable

from doca_py._fake.capi.sdk import interface
from doca_py._fake.capi.sdk.arguments import lay_out
from doca_py._program.building.inputs import Attributes
from doca_py._program.dpacc.trampolines import host_declaration
from doca_py._program.types.ctype import CType
from doca_py._program.types.signature import Signature

_KERNEL = """
__attribute__((weak)) void doca_py_stub{index}(void) __asm__("{name}");
void doca_py_stub{index}(void) {{ __builtin_trap(); }}

static void doca_py_pack{index}(char *buffer, __builtin_va_list arguments)
{{
{packing}}}
"""

_ARGUMENT = """\
    {{
        typedef {declaration};
        type value = __builtin_va_arg(arguments, {promoted});
        __builtin_memcpy(buffer + {offset}, &value, sizeof value);
    }}
"""

_APP = r"""
__attribute__((visibility("hidden")))
extern const char doca_py_elf[], doca_py_checked[], doca_py_end[];
__asm__(".pushsection .rodata\n"
        ".hidden doca_py_elf, doca_py_checked, doca_py_end\n"
        "doca_py_elf: .incbin \"plain.elf\"\n"
        "doca_py_checked: .incbin \"checked.elf\"\n"
        "doca_py_end:\n"
        ".popsection");

static const struct doca_py_kernel doca_py_kernels[] = {{{rows}{{0}}}};
static struct doca_py_app doca_py_app = {{
    0, "{name}", {attributes}, doca_py_elf, doca_py_checked, doca_py_end, doca_py_kernels, {count}
}};
struct doca_py_app *doca_py_pointer __asm__("{name}") = &doca_py_app;

__attribute__((constructor(101))) static void doca_py_add(void)
{{ doca_py_add_app(&doca_py_app, DOCA_PY_APP_FORMAT); }}
__attribute__((destructor(101))) static void doca_py_remove(void)
{{ doca_py_remove_app(&doca_py_app); }}
"""


def source(app_name: str, kernels: Iterable[Signature], attributes: Attributes) -> str:
    """The assembler reads plain.elf and checked.elf from its working folder."""
    header = interface.FOLDER / "include" / "doca_py" / "app.h"
    parts, rows = ["#include <stdint.h>", header.read_text("utf-8")], []
    for index, signature in enumerate(kernels):
        places, size = lay_out(signature)
        packing = "".join(
            _ARGUMENT.format(
                declaration=host_declaration(ctype, "type"),
                promoted=_promoted(ctype),
                offset=offset,
            )
            for offset, ctype in places
        )
        parts.append(_KERNEL.format(index=index, name=signature.name, packing=packing))
        rows.append(f'{{doca_py_stub{index}, "{signature.name}", {size}, doca_py_pack{index}}},\n')
    text = json.dumps(json.dumps(dict(attributes)))
    app = _APP.format(name=app_name, attributes=text, rows="".join(rows), count=len(rows))
    return "\n".join([*parts, app])


def _promoted(ctype: CType) -> str:
    """The type as which a variadic call passes it."""
    if ctype.kind == "float":
        return "double" if ctype.size == 4 else "type"
    return "int" if ctype.size < 4 and not ctype.is_aggregate else "type"
