"""How one SDK lays out its types."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from doca_py._fake.capi.bridge.caller import Caller

_INTEGERS = {
    "bool": (1, False),
    "int": (4, True),
    "unsigned int": (4, False),
    "unsigned long long": (8, False),
    "size_t": (8, False),
    "uintptr_t": (8, False),
    **{f"uint{bits}_t": (bits // 8, False) for bits in (8, 16, 32, 64)},
    **{f"int{bits}_t": (bits // 8, True) for bits in (8, 16, 32, 64)},
}


@dataclass
class Abi:
    """An SDK whose constants are the fake's own. A subclass can translate them."""

    aliases: Mapping[str, str]
    """The type behind each typedef."""
    offsets: Mapping[str, Mapping[str, int]]
    """By a name such as "struct ibv_mr", where each member is."""
    values: Mapping[str, int]

    def resolve(self, c_type: str) -> tuple[str, int]:
        """A type without its `const` and typedefs, as (base, number of stars)."""
        base = c_type.replace("const", "").replace("*", "").strip()
        return self.aliases.get(base, base), c_type.count("*")

    def integer(self, base: str) -> tuple[int, bool]:
        """The size and signedness of an integer type."""
        return (4, True) if base.startswith("enum ") else _INTEGERS[base]

    def to_fake(self, function: str, parameter: str, base: str, value: int) -> int:
        return value

    def from_fake(self, base: str, value: int) -> int:
        return value

    def check_struct(self, caller: Caller, base: str, address: int) -> None:
        """Raise Misuse if the caller has not filled in a struct as it must."""
