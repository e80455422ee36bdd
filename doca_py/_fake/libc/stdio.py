"""The printf family."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Annotated

from doca_py._fake.abi.device_calls import Word, device_call, int32, pointer, uint64
from doca_py._fake.cpu.isa import abi
from doca_py._fake.cpu.isa.abi import Varargs
from doca_py._fake.hw.activation import Activation
from doca_py._fake.libc.printf import render

VaList = Annotated[Iterator[int], Word(64, decode=lambda caller, at: abi.VaList(caller.hart, at))]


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
    return vsnprintf(caller, to, abi.MASK, template, values)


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
