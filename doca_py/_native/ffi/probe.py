"""Asks the compiler which of our declarations the installed SDK has, and in which form."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from doca_py._driver.constants import CONSTANTS
from doca_py._driver.declarations import Function, Parameter, Topic, callbacks
from doca_py._errors import BuildError
from doca_py._native.ffi.compiler import Compiler


class Binding(NamedTuple):
    """The part of our declarations that one SDK provides."""

    headers: Sequence[str]
    types: Sequence[str]
    structs: Mapping[str, Sequence[Parameter]]
    functions: Sequence[Function]
    constants: Sequence[str]
    assertions: Sequence[str]
    """C statements that check each function and member against the headers."""


def includes(headers: Iterable[str]) -> str:
    return "".join(f"#include <{header}>\n" for header in headers)


def probe(topics: Sequence[Topic], compiler: Compiler, without: Collection[str]) -> Binding:
    headers = list(dict.fromkeys(header for topic in topics for header in topic.headers))
    types = [each for topic in topics for each in topic.types]
    structs = {name: members for topic in topics for name, members in topic.structs.items()}
    forms = {
        name: each
        for topic in topics
        for name, each in topic.functions.items()
        if name not in without
    }
    valid = _valid(compiler, headers, list(_questions(types, structs, forms)))

    functions, assertions, mismatched = _choose_forms(forms, valid)
    optional = {name for topic in topics if topic.optional for name in topic.structs}
    members: dict[str, list[Parameter]] = {}
    for struct, listed in structs.items():
        for member in (each for each in listed if _has_member(struct, each) in valid):
            if _member_agrees(struct, member) in valid:
                members.setdefault(struct, []).append(member)
                assertions.append(_member_agrees(struct, member))
            elif struct not in optional:
                mismatched.append(f"{struct} {{ {member.spelled}; }}")
    if mismatched:
        raise BuildError(
            "the installed headers disagree with these declarations of doca_py:\n"
            + "".join(f"  {prototype}\n" for prototype in mismatched)
            + "Upgrade doca_py. To do without a function, run `doca-py build-ffi --without NAME`."
        )

    calls = "".join(_function_body(i, f"{_call(each)};") for i, each in enumerate(functions))
    unlinked = compiler.undefined_symbols(includes(headers) + calls)
    return Binding(
        headers,
        [each for each in types if _has_type(each) in valid],
        members,
        [each for each in functions if each.name not in unlinked],
        [name for name in CONSTANTS if _has_constant(name) in valid],
        assertions,
    )


def _questions(
    types: Sequence[str],
    structs: Mapping[str, Sequence[Parameter]],
    forms: Mapping[str, Sequence[Function]],
) -> Iterator[str]:
    yield from map(_has_type, types)
    yield from map(_has_constant, CONSTANTS)
    for struct, members in structs.items():
        for member in members:
            yield from (_has_member(struct, member), _member_agrees(struct, member))
    for name, each in forms.items():
        yield from (_is_declared(name), _is_macro(name))
        yield from map(_prototype_agrees, each)
        yield _macro_agrees(each[0])


def _choose_forms(
    forms: Mapping[str, Sequence[Function]], valid: Collection[str]
) -> tuple[list[Function], list[str], list[str]]:
    """The forms that the headers have, their assertions, and the prototypes that disagree."""
    functions: list[Function] = []
    assertions: list[str] = []
    mismatched = []
    for name, candidates in forms.items():
        usual = candidates[0]
        checks = [(form, _prototype_agrees(form)) for form in candidates]
        if _is_macro(name) in valid:
            checks.append((usual, _macro_agrees(usual)))
        if agreeing := [(form, check) for form, check in checks if check in valid]:
            functions.append(agreeing[0][0])
            assertions.append(agreeing[0][1])
        elif "OPTIONAL" not in usual.marks and (
            _is_declared(name) in valid or _is_macro(name) in valid
        ):
            mismatched.append(usual.spelled(name))
    return functions, assertions, mismatched


def _valid(compiler: Compiler, headers: Sequence[str], statements: Sequence[str]) -> set[str]:
    """The statements that compile. One run tries all, each numbered as a line of its own."""
    code = includes(headers)
    for number, statement in enumerate(statements, 1):
        lines = _function_body(number, statement).splitlines()
        code += "".join(f'#line {number} "probe"\n{line}\n' for line in lines)
    errors = re.findall(r"^probe:(\d+):\d+: error", compiler.complaints(code), re.MULTILINE)
    failed = set(map(int, errors))
    return {statement for number, statement in enumerate(statements, 1) if number not in failed}


def _function_body(number: int, statement: str) -> str:
    return f"void probe_{number}(void) {{\n{statement}\n}}\n"


def _has_type(declaration: str) -> str:
    if enum := re.match(r"enum \w+", declaration):
        return f"(void)sizeof({enum[0]});"
    name = re.findall(r"\w+", declaration.removesuffix("(void);"))[-1]
    return f"(void)sizeof({name} *);"


def _has_constant(name: str) -> str:
    return f"(void)({name} + 0);"


def _has_member(struct: str, member: Parameter) -> str:
    return f"(void)sizeof(&(({struct} *)0)->{member.name});"


def _is_declared(name: str) -> str:
    return f"(void)sizeof(&{name});"


def _is_macro(name: str) -> str:
    return f'#ifndef {name}\n_Static_assert(0, "");\n#endif'


def _member_agrees(struct: str, member: Parameter) -> str:
    expression = f"(({struct} *)0)->{member.name}"
    return _same_type(expression, member.type, f"{struct}.{member.name}")


def _prototype_agrees(function: Function) -> str:
    # Without a parenthesis after it, the name is the function even where a macro shadows it.
    checks = [_same_type(function.name, function.spelled(""), function.name)]
    taken = (callbacks().get(each.type) for each in function.parameters)
    return " ".join(checks + [_callback_agrees(each) for each in taken if each])


def _callback_agrees(callback: Function) -> str:
    return _same_type(callback.name, callback.spelled("(*)"), callback.name)


def _macro_agrees(function: Function) -> str:
    """A macro has no type of its own, but its call has, and must accept our arguments."""
    return _same_type(_call(function), function.result, function.name)


def _call(function: Function) -> str:
    # Volatile, so that a macro or an inline function cannot drop a branch for a known value.
    arguments = (f"*({each.type} volatile *)0" for each in function.parameters)
    return f"{function.name}({', '.join(arguments)})"


def _same_type(expression: str, c_type: str, name: str) -> str:
    same = f"__builtin_types_compatible_p(__typeof__({expression}), {c_type})"
    return f'_Static_assert({same}, "{name} disagrees with the installed header");'
