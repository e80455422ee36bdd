"""Rewrites kernels that take pointers, for a dpacc that refuses them.

Every published kernel takes its addresses as integers, so only that is known to build.
"""

from __future__ import annotations

import re

ADDRESS_PREFIX = "doca_py_address"
"""The prefix of each integer parameter that replaces a pointer."""

_NOT_CODE = re.compile(
    r"""/\*.*?\*/|//[^\n]*|^[ \t]*\#(?:\\\r?\n|[^\n])*|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'""",
    re.DOTALL | re.MULTILINE,
)
_ATTRIBUTE = r"__attribute__\s*\(\((?:[^()]|\([^()]*\))*\)\)"
_KERNEL = re.compile(
    rf"\b__dpa_(?:global|rpc)__\b(?:{_ATTRIBUTE}|[^;{{}}()])*"
    rf"\((?P<parameters>[^()]*)\)(?P<tail>\s*(?:{_ATTRIBUTE}\s*)*[{{;])"
)
_ARRAY = re.compile(r"(\w+)\s*\[[^\]]*\]")


def with_integer_addresses(source: str) -> str:
    """The source with each kernel's pointers as integers, cast back where its body starts.

    Every line keeps its number. A pointer that a macro or a typedef hides is left as it is.
    """
    code = _NOT_CODE.sub(lambda match: re.sub(r"[^\n]", " ", match[0]), source)
    for kernel in reversed(list(_KERNEL.finditer(code))):
        # Which parameters there are may depend on an #if among them.
        start, end = kernel.span("parameters")
        if re.search(r"^[ \t]*#", source[start:end], re.MULTILINE):
            continue
        parameters, casts = _as_integers(kernel["parameters"])
        if casts:
            opening = casts if kernel["tail"].endswith("{") else ""
            source = (
                source[:start]
                + parameters
                + source[end : kernel.end()]
                + opening
                + source[kernel.end() :]
            )
    return source


def _as_integers(text: str) -> tuple[str, str]:
    """The new parameter list, and the declarations that give the body its pointers."""
    parameters, casts = text.split(","), ""
    for index, parameter in enumerate(parameters):
        if "*" in parameter or "[" in parameter:
            name = f"{ADDRESS_PREFIX}{index}"
            parameters[index] = f"unsigned long {name}" + "\n" * parameter.count("\n")
            pointer = " ".join(_ARRAY.sub(r"(*\1)", parameter, count=1).split())
            casts += f" {pointer} __attribute__((unused)) = (void *){name};"
    return ",".join(parameters), casts
