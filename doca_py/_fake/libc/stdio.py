"""The printf family."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import count
from typing import Annotated

from doca_py._fake.abi.device_calls import Word, device_call, int32, pointer, uint64
from doca_py._fake.cpu.isa.abi import MASK, Varargs
from doca_py._fake.hw.activation import Activation
from doca_py._fake.libc.printf import render


def _words_from(caller: Activation, address: int) -> Iterator[int]:
    """A `va_list` is a pointer to the next of the arguments, which take a word each."""
    return (caller.hart.load(at, 8) for at in count(address, 8))


VaList = Annotated[Iterator[int], Word(64, decode=_words_from)]


@device_call
def vprintf(caller: Activation, template: pointer, values: VaList) -> int32:
    text = render(caller, template, values)
    caller.print(caller.process.output, text.decode(errors="replace"))
    return len(text)


@device_call
def vsnprintf(
    caller: Activation, to: pointer, size: uint64, template: pointer, values: VaList
) -> int32:
    text = render(caller, template, values)
    if size:
        caller.hart.write(to, text[: size - 1] + b"\0")
    return len(text)


@device_call
def vsprintf(caller: Activation, to: pointer, template: pointer, values: VaList) -> int32:
    return vsnprintf(caller, to, MASK, template, values)


@device_call
def printf(caller: Activation, template: pointer, values: Varargs) -> int32:
    return vprintf(caller, template, values)


@device_call
def sprintf(caller: Activation, to: pointer, template: pointer, values: Varargs) -> int32:
    return vsprintf(caller, to, template, values)


@device_call
def snprintf(
    caller: Activation, to: pointer, size: uint64, template: pointer, values: Varargs
) -> int32:
    return vsnprintf(caller, to, size, template, values)
