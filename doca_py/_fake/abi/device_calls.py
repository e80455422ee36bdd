"""Declares the library functions that kernels call, with arguments decoded from annotations.

    @device_call
    def doca_dpa_dev_completion_ack(caller: Activation, queue: Completion, count: uint64) -> None:

After the caller, each parameter stands for one of the C prototype's. It is an integer type from
here, a HostObject for its device handle, a type annotated with a `Word`, or `Varargs` for `...`.
A call may raise Fault, and may return a Stop that it got from its caller.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Annotated, Any, NamedTuple, TypeVar, get_args, get_origin, get_type_hints

from doca_py._fake.abi.parts import Registry
from doca_py._fake.cpu.isa import abi
from doca_py._fake.cpu.isa.abi import Varargs
from doca_py._fake.cpu.platform import Stop
from doca_py._fake.hw.activation import Activation
from doca_py._fake.report.rule import Fault

FunctionT = TypeVar("FunctionT", bound=Callable[..., Any])


class Word(NamedTuple):
    """A C integer or pointer in a register. `decode` turns its value into the parameter's."""

    bits: int
    signed: bool = False
    decode: Callable[[Activation, int], Any] | None = None


uint8 = Annotated[int, Word(8)]
uint16 = Annotated[int, Word(16)]
uint32 = Annotated[int, Word(32)]
uint64 = Annotated[int, Word(64)]
int32 = Annotated[int, Word(32, signed=True)]
int64 = Annotated[int, Word(64, signed=True)]
pointer = uint64


class Prototype(NamedTuple):
    result: Word | None
    parameters: list[Word]
    variadic: bool


DECLARED: Registry[Callable[..., Any]] = Registry()
"""Each modelled function, by its C name."""


def device_call(function: FunctionT) -> FunctionT:
    """Model the C function of the same name."""
    return device_call_as(function.__name__)(function)


def device_call_as(*names: str) -> Callable[[FunctionT], FunctionT]:
    """Model the C functions of these names."""

    def register(function: FunctionT) -> FunctionT:
        for name in names:
            DECLARED.add(name, function)
        return function

    return register


def never_returns(name: str) -> bool:
    """Whether a call always ends the activation, which it declares by returning only a Stop."""
    return name in DECLARED and get_type_hints(DECLARED[name])["return"] is Stop


def prototype(function: Callable[..., Any]) -> Prototype:
    hints = get_type_hints(function, include_extras=True)
    result = hints.pop("return")
    _, *types = hints.values()
    variadic = types[-1:] == [Varargs]
    parameters = [_word(each) for each in types[: len(types) - variadic]]
    return Prototype(
        _word(result) if get_origin(result) is Annotated else None, parameters, variadic
    )


def _word(hint: Any) -> Word:
    if get_origin(hint) is Annotated:
        word: Word = get_args(hint)[1]
        return word
    return Word(hint.handle_bits, decode=hint.from_device)


@cache
def handler_of(name: str) -> Callable[[Activation], int | Stop | None]:
    """What makes a call, with the arguments that are in the caller's registers.

    Many kernels do little but make calls, so it is generated without a loop.
    """
    if name not in DECLARED:
        raise Fault("not-modelled", f"{name} is not in the program, and the fake does not model it")
    result, parameters, variadic = prototype(DECLARED[name])
    scope: dict[str, Any] = {"function": DECLARED[name], "abi": abi}
    arguments = ["caller"]
    for index, (bits, signed, decode) in enumerate(parameters):
        value = f"hart.x[{abi.A0 + index}]" if index < 8 else f"abi.argument(hart, {index})"
        if signed:
            value = f"({value} & {(1 << bits) - 1} ^ {1 << bits - 1}) - {1 << bits - 1}"
        elif bits < 64:
            value = f"{value} & {(1 << bits) - 1}"
        scope[f"decode{index}"] = decode
        arguments.append(f"decode{index}(caller, {value})" if decode else value)
    if variadic:
        arguments.append(f"abi.Varargs(hart, {len(parameters)})")
    call = f"function({', '.join(arguments)})"
    if result is not None and result.bits == 32:
        call = f"abi.int32({call})"  # the ABI sign-extends even an unsigned one
    source = (
        "def handle(caller):\n"
        f"    hart, caller.argument_words = caller.hart, {len(parameters)}\n"
        f"    return {call}"
    )
    exec(compile(source, f"{__file__} (generated)", "exec"), scope)
    handle: Callable[[Activation], int | Stop | None] = scope["handle"]
    return handle
