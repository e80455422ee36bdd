"""The functions of string.h. Each touches only the bytes that C lets it."""

from __future__ import annotations

from doca_py._fake.abi.device_calls import device_call, int32, pointer, uint64
from doca_py._fake.cpu.isa.abi import MASK
from doca_py._fake.hw.activation import Activation
from doca_py._fake.report.words import counted

_CHUNK = 4096


def _string(caller: Activation, address: int, limit: int = MASK) -> bytes:
    return caller.hart.read_string(address, limit)


def _order(left: bytes, right: bytes) -> int:
    return (left > right) - (left < right)


def _found(address: int, index: int) -> int:
    return 0 if index < 0 else address + index


def _check_apart(caller: Activation, name: str, to: int, source: int, size: int) -> None:
    if abs(to - source) < size:
        shared = counted(size - abs(to - source), "byte")
        message = f"the source and the destination of a {size}-byte {name} share {shared}"
        caller.warn("overlapping-copy", message)


@device_call
def memcpy(caller: Activation, to: pointer, source: pointer, size: uint64) -> pointer:
    caller.hart.copy(to, source, size)
    if to != source:  # compilers use memcpy to assign a struct to itself
        _check_apart(caller, "memcpy", to, source, size)
    return to


@device_call
def memmove(caller: Activation, to: pointer, source: pointer, size: uint64) -> pointer:
    caller.hart.copy(to, source, size)
    return to


@device_call
def memset(caller: Activation, to: pointer, byte: int32, size: uint64) -> pointer:
    caller.hart.fill(to, byte, size)
    return to


@device_call
def memcmp(caller: Activation, left: pointer, right: pointer, size: uint64) -> int32:
    hart = caller.hart
    a, b = hart.read(left, size), hart.read(right, size)
    if hart.tracker is not None:
        # The bytes after the first difference have no part in the result.
        pairs = enumerate(zip(a, b, strict=True), 1)
        compared = size if a == b else next(count for count, (x, y) in pairs if x != y)
        hart.tracker.use_memory(left, compared)
        hart.tracker.use_memory(right, compared)
    return _order(a, b)


@device_call
def memchr(caller: Activation, address: pointer, byte: int32, size: uint64) -> pointer:
    before = len(caller.hart.read_string(address, size, byte & 0xFF, _CHUNK))
    return address + before if before < size else 0


@device_call
def strlen(caller: Activation, text: pointer) -> uint64:
    return len(_string(caller, text))


@device_call
def strnlen(caller: Activation, text: pointer, limit: uint64) -> uint64:
    return len(_string(caller, text, limit))


@device_call
def strcmp(caller: Activation, left: pointer, right: pointer) -> int32:
    return strncmp(caller, left, right, MASK)


@device_call
def strncmp(caller: Activation, left: pointer, right: pointer, limit: uint64) -> int32:
    return _order(_string(caller, left, limit), _string(caller, right, limit))


@device_call
def strchr(caller: Activation, text: pointer, byte: int32) -> pointer:
    return _found(text, (_string(caller, text) + b"\0").find(byte & 0xFF))


@device_call
def strrchr(caller: Activation, text: pointer, byte: int32) -> pointer:
    return _found(text, (_string(caller, text) + b"\0").rfind(byte & 0xFF))


@device_call
def strstr(caller: Activation, text: pointer, part: pointer) -> pointer:
    return _found(text, _string(caller, text).find(_string(caller, part)))


@device_call
def strcpy(caller: Activation, to: pointer, source: pointer) -> pointer:
    text = _string(caller, source) + b"\0"
    caller.hart.write(to, text)
    _check_apart(caller, "strcpy", to, source, len(text))
    return to


@device_call
def strncpy(caller: Activation, to: pointer, source: pointer, size: uint64) -> pointer:
    text = _string(caller, source, size)
    caller.hart.fill(to, 0, size)
    caller.hart.write(to, text)
    _check_apart(caller, "strncpy", to, source, min(size, len(text) + 1))
    return to


@device_call
def strcat(caller: Activation, to: pointer, source: pointer) -> pointer:
    return strncat(caller, to, source, MASK)


@device_call
def strncat(caller: Activation, to: pointer, source: pointer, limit: uint64) -> pointer:
    caller.hart.write(to + len(_string(caller, to)), _string(caller, source, limit) + b"\0")
    return to
