"""The C source of the SDK's shared libraries. Most functions just forward to the bridge."""

import re
from pathlib import Path

from tests.sdk import headers

SOURCES = Path(__file__).parent / "c"

_INSTANT = {
    "doca_dpa_rpc": "*retval = 0",
    "flexio_process_call": "*func_ret = 0",
    "doca_dpa_peek_at_last_error": "",
    "flexio_err_status_get": "",
}

# Host stubs call into the host library of each device library, as in published archives.
_DEVICE_LIBRARIES = {
    "flexio": ["flexio_dev"],
    "doca_dpa": ["doca_dpa_dev", "doca_dpa_dev_comm", "doca_dpa_dev_verbs"],
    "doca_pcc": ["doca_pcc_dev"],
}
_REGISTER = "void _dpacc_lib_lib{}_register_all(struct flexio_app *app) {{}}"


def source(abi, library, runtime=None):
    """One library's source. `runtime` is the version it claims, if not that of the headers."""
    by_hand = SOURCES / f"{library}.c"
    written = by_hand.read_text() if by_hand.exists() else ""
    defined = set(re.findall(r"^\w[\w *]*?(\w+)\(", written, re.MULTILINE))
    lines = [
        *(f"#include <{header}>" for header in headers.names(abi)),
        '#include "rig.h"',
        "#undef ibv_reg_mr",
        written,
        *map(_invoker, abi.callbacks.values()),
        *map(_REGISTER.format, _DEVICE_LIBRARIES.get(library, [])),
    ]
    for function in abi.functions.values():
        if function.library == library and function.name not in defined:
            body = _body(abi, function, runtime or abi.release.doca, too_old=runtime is not None)
            lines.append(f"{headers.prototype(function)}\n{{\n{body}\n}}")
    if library == "flexio":
        lines += _layout_checks(abi)
    return "\n".join(lines) + "\n"


def _body(abi, function, version, too_old):
    if function.name == "doca_version_runtime":
        return f'return "{version}";'
    if too_old:
        return f'rig_abort(__func__, "was called on DOCA {version}, where it may differ");'
    words = [_to_word(abi, *parameter) for parameter in function.parameters]
    lines = []
    if function.variadic:
        lines += _packing(function)
        words.append("(uint64_t)packed")
    if function.name in _INSTANT:
        lines.append(f"if (rig_instant) {{ {_INSTANT[function.name]}; return 0; }}")
    call = f"rig_forward(__func__, (uint64_t[]){{{', '.join(words) or '0'}}})"
    if function.returns != "void":
        call = f"return {_from_word(function.returns, call)}"
    return "\n".join([*lines, f"{call};"])


def _to_word(abi, c_type, name):
    if c_type in abi.callbacks:
        return f"(uint64_t)(uint64_t[]){{(uint64_t){name}, (uint64_t)invoke_{c_type}}}"
    if c_type.endswith("union doca_data"):
        return f"{name}.u64"
    by_value = c_type.startswith("struct") and not c_type.endswith("*")
    return f"(uint64_t){'&' * by_value}{name}"


def _from_word(c_type, word):
    if c_type.endswith("union doca_data"):
        return f"(union doca_data){{.u64 = {word}}}"
    return f"({c_type}){word}"


def _invoker(callback):
    """Calls a callback by its published type, so that the compiler places the arguments."""
    arguments = (_from_word(p.type, f"words[{i}]") for i, p in enumerate(callback.parameters))
    return (
        f"static inline void invoke_{callback.name}(void *function, const uint64_t *words)\n"
        f"{{\n(({callback.name})function)({', '.join(arguments)});\n}}"
    )


def _packing(function):
    stubs = [each.name for each in function.parameters if each.type.endswith("func_t *")]
    return [
        "_Alignas(64) char packed[RIG_MAX_ARGUMENT_BYTES];",
        "va_list arguments;",
        f"va_start(arguments, {function.parameters[-1].name});",
        f"rig_pack({stubs[0] if stubs else 'fattr->dev_func'}, packed, arguments);",
        "va_end(arguments);",
    ]


def _layout_checks(abi):
    """The bridge reads structs by the offsets in the facts, so the compiler must agree."""
    return [
        f'_Static_assert(offsetof({headers.spell_tag(tag)}, {each.name}) == {each.offset}, "");'
        for tag, fields in abi.structs.items()
        for each in fields
    ]
