"""What a failed `assert` calls, and the hooks of clang's sanitizer for undefined behaviour.

A hook gets a record that begins with the source line, and goes on with pointers to the types
involved. After a hook the kernel carries on, as it would on a card.
"""

from __future__ import annotations

from doca_py._fake.abi.device_calls import device_call_as, pointer, uint64
from doca_py._fake.cpu.isa.decode import signed
from doca_py._fake.cpu.platform import Stop
from doca_py._fake.hw.activation import Activation
from doca_py._fake.report.rule import Fault
from doca_py._program.dwarf.source_map import user_frame

_LONGEST_TEXT = 400
_LINE, _TYPES = 8, 16  # offsets in a hook's record
_TYPE_INFO, _TYPE_NAME = 2, 4  # offsets in a type's record


@device_call_as("__doca_py_assert_failed")
def assert_failed(caller: Activation, condition: pointer) -> Stop:
    text = caller.hart.read_string(condition, _LONGEST_TEXT).decode(errors="replace")
    hint = "see from the backtrace what made the condition false"
    raise Fault("trap", f"the kernel reached a failed assertion: {text}", hint=hint)


@device_call_as("__ubsan_handle_out_of_bounds")
def out_of_bounds(caller: Activation, record: pointer, index: uint64) -> None:
    array, number = _type_name(caller, record, 0), _integer(caller, record, 1, index)
    _warn(caller, record, "index-out-of-bounds", f"index {number} is outside an array {array}")


@device_call_as("__ubsan_handle_divrem_overflow")
def divrem_overflow(caller: Activation, record: pointer, left: uint64, right: uint64) -> None:
    message = f"{_integer(caller, record, 0, left)} is divided by zero"
    _warn(caller, record, "division-by-zero", message)


@device_call_as("__ubsan_handle_shift_out_of_bounds")
def shift_out_of_bounds(caller: Activation, record: pointer, left: uint64, right: uint64) -> None:
    count, bits = _integer(caller, record, 1, right), _integer_type(caller, record, 0)[0]
    message = f"a {bits}-bit value of type {_type_name(caller, record, 0)} is shifted by {count}"
    _warn(caller, record, "invalid-shift", f"{message}, outside 0 to {bits - 1}")


def _peek(caller: Activation, address: int, size: int) -> int:
    return caller.process.space.peek(address, size) or 0


def _type_name(caller: Activation, record: int, index: int) -> str:
    address = _peek(caller, record + _TYPES + 8 * index, 8) + _TYPE_NAME
    return caller.hart.read_string(address, _LONGEST_TEXT).decode(errors="replace")


def _integer_type(caller: Activation, record: int, index: int) -> tuple[int, bool]:
    """Its width, and whether it is signed."""
    info = _peek(caller, _peek(caller, record + _TYPES + 8 * index, 8) + _TYPE_INFO, 2)
    return 1 << min(info >> 1, 7), bool(info & 1)


def _integer(caller: Activation, record: int, index: int, word: int) -> int:
    bits, is_signed = _integer_type(caller, record, index)
    value = word if bits <= 64 else _peek(caller, word, 16)
    return signed(value, bits) if is_signed else value % (1 << bits)


def _warn(caller: Activation, record: int, code: str, message: str) -> None:
    # The optimiser may merge the calls of several checks. Each still has a record of its own.
    reporter = caller.card.reporter
    if reporter.repeated(code, caller.process.image, record):
        return
    site = caller.backtrace()
    frames = list(site.frames())
    if frames and user_frame(frames[:1]):
        frames[0] = frames[0]._replace(line=_peek(caller, record + _LINE, 4))
    reporter.warn(code, message, site._replace(pc=record, backtrace=frames))
