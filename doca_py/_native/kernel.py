"""A kernel of a loaded program, as the native driver takes it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from doca_py._program.types.signature import Signature

Caller = Callable[..., int]
"""A C trampoline. It takes the fixed arguments of a variadic call and then the kernel's own."""


class Kernel:
    __slots__ = ("callers", "signature", "stub")

    def __init__(self, signature: Signature, stub: Any, callers: dict[str, Caller]) -> None:
        self.signature = signature
        self.stub = stub
        """The address by which the SDK knows it. It is never called."""
        self.callers = callers
        """Trampolines, by the name of the variadic C function that each calls."""
        if any(parameter.type.is_aggregate for parameter in signature.parameters):
            self.callers = {name: self._checking_sizes(call) for name, call in callers.items()}

    def __repr__(self) -> str:
        return f"<kernel {self.signature}>"

    def _checking_sizes(self, caller: Caller) -> Caller:
        """Refuse a struct of the wrong size, since the trampoline would read past its end."""
        parameters = self.signature.parameters

        def call(*args: Any) -> int:
            for parameter, value in zip(reversed(parameters), reversed(args), strict=False):
                if parameter.type.is_aggregate and len(value) != parameter.type.size:
                    raise ValueError(f"{parameter} takes {parameter.type.size} bytes")
            return caller(*args)

        return call
