"""The SDK's host headers, written out from the facts."""

import itertools
import re

from tests.sdk.abi import PADDING, spell_tag
from tests.sdk.variants import MISMATCHES, numbers

_STANDARD = ["stdbool.h", "stddef.h", "stdint.h"]
_INCLUDES = {
    "doca_error.h": [],
    "doca_version.h": [],
    "doca_types.h": [],
    "doca_log.h": ["stdio.h", "doca_error.h"],
    "libflexio/flexio_ver.h": [],
    "libflexio/flexio.h": [
        "pthread.h",
        "stdarg.h",
        "stdio.h",
        "infiniband/verbs.h",
        "libflexio/flexio_ver.h",
    ],
    "infiniband/verbs.h": [],
    "infiniband/mlx5dv.h": ["infiniband/verbs.h"],
}
_USUAL_INCLUDES = ["doca_error.h", "doca_types.h"]

# What the tables cannot hold. These come before a header's structs and prototypes.
_TYPES = {
    "doca_log.h": "typedef void (*log_flush_callback)(char *buf);",
    "doca_dpa.h": "typedef void (doca_dpa_func_t)(void);",
    "libflexio/flexio_ver.h": (
        "#define FLEXIO_VER(major, minor, sub) (((major) << 24) | ((minor) << 16) | (sub))"
    ),
    "libflexio/flexio.h": (
        "typedef void (flexio_func_t)(void);\n"
        "typedef void (flexio_func_arg_pack_fn_t)(void *argbuf, va_list ap);"
    ),
}

_INLINE_BODIES = {
    "doca_version": "DOCA_VERSION_STRING",
    "doca_buf_inventory_buf_get_by_addr": (
        "doca_buf_inventory_buf_get_by_args(inventory, mmap, addr, len, addr, 0, buf)"
    ),
    "doca_buf_inventory_buf_get_by_data": (
        "doca_buf_inventory_buf_get_by_args(inventory, mmap, data, data_len, data, data_len, buf)"
    ),
}

_REG_MR_MACRO = (
    "#define ibv_reg_mr(pd, addr, length, access) "
    "ibv_reg_mr_iova2(pd, addr, length, (uintptr_t)(addr), access)"
)

_EXPERIMENTAL = """\
#undef SDK_API
#ifdef {0}_ALLOW_EXPERIMENTAL_API
#define SDK_API
#else
#define SDK_API __attribute__((deprecated("experimental")))
#endif"""


def declare(c_type, name):
    item, bracket, length = c_type.partition("[")
    return (f"{item}{name}" if item.endswith("*") else f"{item} {name}") + bracket + length


def prototype(function):
    parameters = [declare(*each) for each in function.parameters] + ["..."] * function.variadic
    return f"{declare(function.returns, function.name)}({', '.join(parameters) or 'void'})"


def names(abi):
    return sorted({each.header for each in [*abi.functions.values(), *abi.constants]})


def text(abi, header, planted=False):
    guard = "SDK_" + re.sub(r"\W", "_", header).upper()
    functions = [each for each in abi.functions.values() if each.header == header]
    fields = [each for members in abi.structs.values() for each in members if each.header == header]
    body = [
        *_version_macros(abi, header),
        *_constants([each for each in abi.constants if each.header == header]),
        *(f"typedef {t.type} {t.name};" for t in abi.typedefs.values() if t.header == header),
        _TYPES.get(header, ""),
        *(_callback(each) for each in abi.callbacks.values() if each.header == header),
        *(_struct(abi, name) for name in _nested_first(fields)),
        *_prototypes(header, functions, planted),
        _REG_MR_MACRO if header == "infiniband/verbs.h" else "",
    ]
    tags = sorted(set(re.findall(r"struct \w+", "\n".join(body))))
    lines = [
        f"#ifndef {guard}\n#define {guard}",
        *(f"#include <{each}>" for each in _STANDARD + _INCLUDES.get(header, _USUAL_INCLUDES)),
        *(f"{tag};" for tag in tags),
        *body,
        "#endif\n",
    ]
    return "\n".join(filter(None, lines))


def _version_macros(abi, header):
    if header == "doca_version.h":
        for part, number in zip(
            ("MAJOR", "MINOR", "PATCH"), numbers(abi.release.doca), strict=True
        ):
            yield f"#define DOCA_VERSION_{part} {number}"
        yield f'#define DOCA_VERSION_STRING "{abi.release.doca}"'
    if header == "libflexio/flexio.h":
        major, minor, _ = numbers(abi.release.flexio)
        yield f"#define FLEXIO_CURRENT_VERSION FLEXIO_VER({major}, {minor}, 0)"
        # 25.1 has a default. All published code for later releases names a version.
        unnamed = '#error "FLEXIO_VER_USED is not defined"'
        if (major, minor) == (25, 1):
            unnamed = "#define FLEXIO_VER_USED FLEXIO_CURRENT_VERSION"
        yield f"#ifndef FLEXIO_VER_USED\n{unnamed}\n#endif"


def _constants(constants):
    for enum, members in itertools.groupby(constants, lambda constant: constant.enum):
        if enum == "-":
            yield from (f"#define {each.name} {each.value}" for each in members)
        else:
            yield f"enum {enum} {{"
            yield from (f"    {each.name} = {each.value}," for each in members)
            yield "};"


def _callback(callback):
    parameters = ", ".join(declare(*each) for each in callback.parameters)
    return f"typedef void (*{callback.name})({parameters});"


def _nested_first(fields):
    nested = [each.type.removeprefix("struct ") for each in fields]
    return sorted(dict.fromkeys(each.struct for each in fields), key=lambda tag: tag not in nested)


def _struct(abi, name):
    lines = [f"{spell_tag(name)} {{"]
    if abi.is_padded(name):
        lines.append(f"    uint8_t added_by_this_release[{PADDING}];")
    for _, sharing in itertools.groupby(abi.structs[name], lambda field: field.offset):
        members = [f"{declare(each.type, each.name)};" for each in sharing]
        lines.append(
            f"    union {{ {' '.join(members)} }};" if members[1:] else f"    {members[0]}"
        )
    return "\n".join([*lines, "};"])


def _prototypes(header, functions, planted):
    family = {"doca_dpa.h": "DOCA", "libflexio/flexio.h": "FLEXIO"}.get(header)
    if family:
        yield _EXPERIMENTAL.format(family)
    wrong = {name: change for name, *change in MISMATCHES.values()} if planted else {}
    for function in sorted(functions, key=lambda each: each.library == "inline"):
        line = prototype(function)
        if function.name in wrong:
            line = line.replace(*wrong[function.name], 1)
        if function.library == "inline":
            yield f"static inline {line} {{ return {_INLINE_BODIES[function.name]}; }}"
        else:
            yield f"SDK_API {line};" if family else f"{line};"
