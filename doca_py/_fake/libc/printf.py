"""C's printf formats, for device logs and the printf family."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator
from typing import NamedTuple

from doca_py._fake.cpu.hart import Hart
from doca_py._fake.cpu.isa import abi
from doca_py._fake.hw.activation import Activation

MAX_TEXT = 1 << 16
"""The most bytes that one call produces, however wide its fields."""

_DIRECTIVE = rb"(?s)%([-+ #0']*)(\*|\d*)(?:\.(\*|\d*))?(hh|ll|[hljztqL]?)(.?)"
_BITS = {b"hh": 8, b"h": 16, b"": 32}
_DIGITS = {b"d": "d", b"i": "d", b"u": "d", b"o": "o", b"x": "x", b"X": "X", b"b": "b"}


class _Directive(NamedTuple):
    text: bytes
    flags: bytes
    width: bytes
    precision: bytes | None
    length: bytes
    conversion: bytes


def render(caller: Activation, template: int, values: Iterator[int]) -> bytes:
    """The text for the format at the address `template`.

    What cannot be formatted is kept as written, with a finding. A wild pointer faults.
    """
    hart = caller.hart
    text = bytearray()
    for piece in _parse(hart.read_string(template, MAX_TEXT + 1)):
        if isinstance(piece, bytes):
            text += piece
        elif problem := _problem(piece):
            caller.warn(
                "bad-format", f"the format holds {piece.text[:20].decode('latin-1')!a}, {problem}"
            )
            text += piece.text
            if piece.conversion and piece.conversion in b"naAeEfFgGcs":
                next(values)
        else:
            text += _convert(hart, piece, values)
        if len(text) > MAX_TEXT:
            caller.warn("bad-format", f"the formatted text was cut off at {MAX_TEXT} bytes")
            break
    return bytes(text[:MAX_TEXT])


@functools.lru_cache(maxsize=256)
def _parse(template: bytes) -> tuple[bytes | _Directive, ...]:
    pieces: list[bytes | _Directive] = []
    end = 0
    for match in re.finditer(_DIRECTIVE, template):
        pieces.append(template[end : match.start()])
        pieces.append(b"%" if match[5] == b"%" else _Directive(match[0], *match.groups()))
        end = match.end()
    return tuple(piece for piece in (*pieces, template[end:]) if piece)


def _problem(directive: _Directive) -> str | None:
    conversion = directive.conversion
    if conversion in _DIGITS or conversion == b"p":
        return None
    if conversion in (b"c", b"s"):
        return "and the fake has no wide characters" if directive.length else None
    if conversion == b"n":
        return "which would store through its argument"
    if conversion and conversion in b"aAeEfFgG":
        return "and the DPA has no floating point"
    return "which is no conversion"


def _convert(hart: Hart, directive: _Directive, values: Iterator[int]) -> bytes:
    flags, conversion = directive.flags, directive.conversion
    width = _number(directive.width, values)
    if width < 0:
        flags, width = flags + b"-", -width
    precision = -1 if directive.precision is None else _number(directive.precision, values)
    value = next(values)
    if conversion == b"c":
        text = bytes([value & 0xFF])
    elif conversion == b"s":
        text = hart.read_string(value, MAX_TEXT + 1 if precision < 0 else precision)
    elif conversion == b"p" and not value:
        text = b"(nil)"
    else:
        prefix, digits = _integer(value, flags, precision, directive.length, conversion)
        if b"0" in flags and b"-" not in flags and precision < 0:
            digits = digits.zfill(width - len(prefix))
        text = prefix + digits
    return text.ljust(width) if b"-" in flags else text.rjust(width)


def _number(text: bytes, values: Iterator[int]) -> int:
    """A width or a precision. It is capped just past the limit, so a huge one takes no memory."""
    number = abi.int32(next(values)) if text == b"*" else int(text.lstrip(b"0")[:9] or 0)
    return max(-MAX_TEXT - 1, min(number, MAX_TEXT + 1))


def _integer(
    value: int, flags: bytes, precision: int, length: bytes, conversion: bytes
) -> tuple[bytes, bytes]:
    """The sign or base prefix, and the digits."""
    if conversion == b"p":
        flags, length, conversion = flags + b"#", b"l", b"x"
    bits = _BITS.get(length, 64)
    value &= (1 << bits) - 1
    prefix = b""
    if conversion in b"di":
        if value >> (bits - 1):
            prefix, value = b"-", (1 << bits) - value
        else:
            prefix = b"+" if b"+" in flags else b" " if b" " in flags else b""
    digits = format(value, _DIGITS[conversion]).encode() if value or precision else b""
    digits = digits.zfill(precision)
    if b"#" in flags:
        if conversion == b"o" and not digits.startswith(b"0"):
            digits = b"0" + digits
        elif conversion in b"xXb" and value:
            prefix = b"0" + conversion
    return prefix, digits
