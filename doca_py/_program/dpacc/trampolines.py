"""Generates the host C through which Python reaches a dpacc build.

DOCA's calls are variadic, and dpacc's code reads them back by the kernel's own types. A trampoline
has a fixed prototype and lets the C compiler make the variadic call, structs by value included.
The only text from the program that enters this C is identifiers, as assembler names.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from doca_py._errors import BuildError
from doca_py._program.types.ctype import CType, Field, Record, align_up
from doca_py._program.types.signature import Signature

_CALL = ("void *target", "uint64_t *result"), "target, {stub}, result"
_LAUNCH = (
    (
        "void *target",
        "void *wait_event",
        "uint64_t wait_threshold",
        "void *comp_event",
        "uint64_t comp_count",
        "unsigned int num_threads",
    ),
    "target, wait_event, wait_threshold, comp_event, comp_count, num_threads, {stub}",
)
_FORMS = {
    "doca_dpa_rpc": _CALL,
    "flexio_process_call": _CALL,
    "doca_dpa_kernel_launch_update_set": _LAUNCH,
    "doca_dpa_kernel_launch_update_add": _LAUNCH,
}
CALLERS = tuple(_FORMS)

# No host passes a larger struct in registers, so only its size and alignment matter.
_LARGEST_IN_REGISTERS = 64
_STACK_SLOT = 8
_FLOATS = {4: "float", 8: "double", 16: "long double"}

_PREAMBLE = """\
#include <stddef.h>
#include <stdint.h>

#include <doca_dpa.h>
#include <libflexio/flexio.h>

typedef void doca_py_function(void);
"""
_TABLE = """
extern void *doca_py_app __asm__("{app}");
static doca_py_function *const doca_py_table[][{columns}] = {{
{rows}\t{{NULL}},
}};

void *doca_py_host_app(void) {{ return doca_py_app; }}
void *doca_py_host_stub(size_t i) {{ return (void *)doca_py_table[i][0]; }}
void *doca_py_host_caller(size_t i, int which) {{ return (void *)doca_py_table[i][1 + which]; }}
"""


def caller_type(signature: Signature, caller: str) -> str:
    """The C type of a pointer to one trampoline."""
    passed = [_passed_as(parameter.type) for parameter in signature.parameters]
    return f"int (*)({', '.join([*_FORMS[caller][0], *passed])})"


def generate(app_name: str, signatures: Iterable[Signature]) -> str:
    """The table of the app, its stubs and their trampolines."""
    parts, rows = [_PREAMBLE], ""
    for index, signature in enumerate(signatures):
        stub = f"doca_py_stub{index}"
        parts.append(f'extern void {stub}(void) __asm__("{signature.name}");')
        parts += _aggregate_types(stub, signature)
        parts += [_trampoline(stub, signature, caller) for caller in CALLERS]
        entries = [stub, *(f"(doca_py_function *){stub}_{caller}" for caller in CALLERS)]
        rows += f"\t{{{', '.join(entries)}}},\n"
    return "\n".join([*parts, _TABLE.format(app=app_name, columns=1 + len(CALLERS), rows=rows)])


def _passed_as(ctype: CType) -> str:
    return "const char *" if ctype.is_aggregate else _scalar(ctype)


def _aggregate_types(stub: str, signature: Signature) -> Iterator[str]:
    for index, (parameter, ctype) in enumerate(signature.parameters):
        if ctype.record and (unknown := _abi_ambiguity(ctype, ctype.record)):
            raise BuildError(
                f"the kernel {signature.name} cannot take {parameter} ({ctype}) by value on a "
                f"card: debug information does not show {unknown}. Or pass its address"
            )
        if ctype.is_aggregate:
            name = f"{stub}_type{index}"
            yield f"typedef {host_declaration(ctype, name)};"
            yield f'_Static_assert(sizeof({name}) == {ctype.size}, "the host\'s layout differs");'


def _abi_ambiguity(ctype: CType, record: Record) -> str | None:
    """Why DWARF cannot tell how the host passes this struct, and the fix. None if it can."""
    if record.alignment > max(_STACK_SLOT, record.least_alignment):
        return (
            "whether it is packed, which would lower its alignment. If it is not, give it "
            f"__attribute__((aligned({record.alignment})))"
        )
    if ctype.size <= 2 * _STACK_SLOT and _has_misaligned_bit_union(ctype, 0):
        return "the unnamed bit-fields that its misaligned union may have. Align the union"
    return None


def _has_misaligned_bit_union(ctype: CType, offset: int) -> bool:
    if ctype.element:
        return _has_misaligned_bit_union(ctype.element, offset)
    members = ctype.record.members if ctype.record else ()
    if ctype.kind == "union" and any(m.bits and offset % m.type.size for m in members):
        return True
    return any(_has_misaligned_bit_union(m.type, offset + m.offset) for m in members)


def _trampoline(stub: str, signature: Signature, caller: str) -> str:
    fixed, leading = _FORMS[caller]
    parameters, copies, arguments = list(fixed), "", [leading.format(stub=stub)]
    for index, (_, ctype) in enumerate(signature.parameters):
        parameters.append(f"{_passed_as(ctype)} a{index}")
        arguments.append(f"copy{index}" if ctype.is_aggregate else f"a{index}")
        if ctype.is_aggregate:
            copies += f"\t{stub}_type{index} copy{index};\n"
            copies += f"\t__builtin_memcpy(&copy{index}, a{index}, {ctype.size});\n"
    return (
        f"static int {stub}_{caller}({', '.join(parameters)})\n"
        f"{{\n{copies}\treturn {caller}({', '.join(arguments)});\n}}"
    )


def _scalar(ctype: CType) -> str:
    if ctype.kind == "float" and ctype.size in _FLOATS:
        return _FLOATS[ctype.size]
    if ctype.size == 16:
        return "__int128"
    return f"{'' if ctype.signed else 'u'}int{8 * ctype.size}_t"


def host_declaration(ctype: CType, name: str) -> str:
    """A declaration that the host's ABI passes exactly as it does the program's own type."""
    if ctype.element:
        return host_declaration(ctype.element, f"{name}[{ctype.length or 0}]")
    if ctype.record is None:
        return f"{_scalar(ctype)} {name}"
    record = ctype.record
    attributes = f"{'packed, ' if record.packed else ''}aligned({record.alignment})"
    members = " ".join(f"{member};" for member in _members(record, ctype.kind == "union"))
    return f"{ctype.kind} __attribute__(({attributes})) {{ {members} }} {name}"


def _members(record: Record, is_union: bool) -> Iterator[str]:
    # Padding is spelled out only where C would not add it, since an integer beside a float changes
    # which register the two travel in.
    if record.size > _LARGEST_IN_REGISTERS:
        yield f"uint8_t bytes[{record.size}]"
        return
    end = 0
    for index, member in enumerate(record.members):
        declare = _bit_field if member.bits else _whole_member
        yield from declare(record, member, f"m{index}", 0 if is_union else end)
        end = max(end, 8 * member.offset + member.shift + (member.bits or 8 * member.type.size))
    used = align_up(end, 8) // 8
    if align_up(used, record.alignment) != record.size:
        yield f"uint8_t tail[{record.size - (0 if is_union else used)}]"


def _bit_field(record: Record, member: Field, name: str, first_free_bit: int) -> Iterator[str]:
    start, unit = 8 * member.offset + member.shift, 8 * member.type.size
    fits = record.packed or first_free_bit % unit + member.bits <= unit
    if fits or align_up(first_free_bit, unit) != start:
        yield from ["uint8_t :1"] * (start - first_free_bit)
    yield f"{_scalar(member.type)} {name}:{member.bits}"


def _whole_member(record: Record, member: Field, name: str, first_free_bit: int) -> Iterator[str]:
    position = align_up(first_free_bit, 8) // 8
    alignment = 1 if record.packed else member.type.alignment
    if align_up(position, alignment) != member.offset:
        yield f"uint8_t before_{name}[{member.offset - position}]"
    # `packed` lets `aligned` lower the alignment as well as raise it.
    yield f"{host_declaration(member.type, name)} __attribute__((packed, aligned({alignment})))"
