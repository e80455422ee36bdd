"""The C library. Each function touches only the bytes that C lets it."""

from __future__ import annotations

from collections.abc import Iterator

from doca_py._fake.abi.device_calls import device_call
from doca_py._fake.cpu.hart import Hart
from doca_py._fake.cpu.isa.abi import MASK, VaList
from doca_py._fake.libc.printf import render

_CHUNK = 4096


def _string(hart: Hart, address: int) -> bytes:
    return hart.read_string(address, MASK)


def _order(left: bytes, right: bytes) -> int:
    return (left > right) - (left < right)


def _found(address: int, index: int) -> int:
    return 0 if index < 0 else address + index


@device_call("memcpy", "memmove")
def memmove(hart: Hart) -> int:
    target, source, size = hart.x[10:13]
    hart.copy(target, source, size)
    return target


@device_call()
def memset(hart: Hart) -> int:
    target, byte, size = hart.x[10:13]
    hart.fill(target, byte, size)
    return target


@device_call()
def memcmp(hart: Hart) -> int:
    left, right, size = hart.x[10:13]
    return _order(hart.read(left, size), hart.read(right, size))


@device_call()
def memchr(hart: Hart) -> int:
    address, byte, size = hart.x[10:13]
    end, byte = address + size, byte & 0xFF
    while address < end:
        # The search must stop at a match, so look ahead unseen to learn how much to read.
        step, region = 1, hart.space.find(address)
        if region is not None and not region.freed:
            step = min(end - address, region.end - address, _CHUNK)
            step = bytes(region.view(address, step)).find(byte) + 1 or step
        address += step
        if hart.read(address - step, step)[-1] == byte:
            return address - 1
    return 0


@device_call()
def strlen(hart: Hart) -> int:
    return len(_string(hart, hart.x[10]))


@device_call()
def strnlen(hart: Hart) -> int:
    return len(hart.read_string(hart.x[10], hart.x[11]))


@device_call()
def strcmp(hart: Hart) -> int:
    return _order(_string(hart, hart.x[10]), _string(hart, hart.x[11]))


@device_call()
def strncmp(hart: Hart) -> int:
    left, right, limit = hart.x[10:13]
    return _order(hart.read_string(left, limit), hart.read_string(right, limit))


@device_call()
def strchr(hart: Hart) -> int:
    address, byte = hart.x[10:12]
    return _found(address, (_string(hart, address) + b"\0").find(byte & 0xFF))


@device_call()
def strrchr(hart: Hart) -> int:
    address, byte = hart.x[10:12]
    return _found(address, (_string(hart, address) + b"\0").rfind(byte & 0xFF))


@device_call()
def strstr(hart: Hart) -> int:
    address, part = hart.x[10:12]
    return _found(address, _string(hart, address).find(_string(hart, part)))


@device_call()
def strcpy(hart: Hart) -> int:
    target, source = hart.x[10:12]
    hart.write(target, _string(hart, source) + b"\0")
    return target


@device_call()
def strncpy(hart: Hart) -> int:
    target, source, size = hart.x[10:13]
    text = hart.read_string(source, size)
    hart.fill(target, 0, size)
    hart.write(target, text)
    return target


@device_call()
def strcat(hart: Hart) -> int:
    return _append(hart, MASK)


@device_call()
def strncat(hart: Hart) -> int:
    return _append(hart, hart.x[12])


def _append(hart: Hart, limit: int) -> int:
    target, source = hart.x[10:12]
    hart.write(target + len(_string(hart, target)), hart.read_string(source, limit) + b"\0")
    return target


@device_call()
def printf(hart: Hart, arguments: Iterator[int] | None = None) -> int:
    text = render(hart, 0, arguments)
    hart.platform.print(hart.platform.process.output, text.decode(errors="replace"))
    return len(text)


@device_call()
def sprintf(hart: Hart, arguments: Iterator[int] | None = None) -> int:
    text = render(hart, 1, arguments)
    hart.write(hart.x[10], text + b"\0")
    return len(text)


@device_call()
def snprintf(hart: Hart, arguments: Iterator[int] | None = None) -> int:
    target, size = hart.x[10:12]
    text = render(hart, 2, arguments)
    if size:
        hart.write(target, text[: size - 1] + b"\0")
    return len(text)


@device_call()
def vprintf(hart: Hart) -> int:
    return printf(hart, VaList(hart, hart.x[11]))


@device_call()
def vsprintf(hart: Hart) -> int:
    return sprintf(hart, VaList(hart, hart.x[12]))


@device_call()
def vsnprintf(hart: Hart) -> int:
    return snprintf(hart, VaList(hart, hart.x[13]))
