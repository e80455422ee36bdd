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
    """What makes a call, with the arguments that are in the caller's registers."""
    if name not in DECLARED:
        raise Fault("not-modelled", f"{name} is not in the program, and the fake does not model it")
    function = DECLARED[name]
    result, parameters, variadic = prototype(function)
    count = len(parameters)
    registers, on_stack = slice(abi.A0, abi.A0 + min(count, 8)), range(8, count)
    words = [
        (index, (1 << word.bits) - 1, 1 << word.bits - 1 if word.signed else 0, word.decode)
        for index, word in enumerate(parameters)
        if word != Word(64)  # which needs no decoding
    ]
    # The ABI wants a 32-bit result sign-extended, even an unsigned one.
    is_narrow = result is not None and result.bits == 32

    def handle(caller: Activation) -> int | Stop | None:
        hart, caller.argument_words = caller.hart, count
        arguments: list[Any] = hart.x[registers]
        for index in on_stack:
            arguments.append(abi.argument(hart, index))
        for index, mask, sign, decode in words:
            value = ((arguments[index] & mask) ^ sign) - sign
            arguments[index] = value if decode is None else decode(caller, value)
        if variadic:
            arguments.append(Varargs(hart, count))
        outcome = function(caller, *arguments)
        return abi.int32(outcome) if is_narrow else outcome

    return handle
