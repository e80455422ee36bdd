"""The limits and speeds of the card that the fake stands for."""

from __future__ import annotations

import math
from dataclasses import dataclass, fields

from doca_py._errors import ArgumentTypeError, ArgumentValueError

# Beyond these the fake itself gives out, whatever a card could do.
_CEILINGS = {"eus": 4096, "stack_size": 1 << 20, "heap_size": 1 << 36, "max_queue_size": 1 << 22}


@dataclass(frozen=True, kw_only=True)
class DeviceProfile:
    """What `dp.open("fake", profile=...)` takes. Sizes are in bytes, and times in seconds.

    The limits follow reports of one BlueField-3. The speeds only shape modelled time: they are
    reported or assumed, and are no measurement of a card.
    """

    cores: int = 12
    eus_per_core: int = 16
    eus: int = 190
    max_threads: int = 16384
    max_threads_per_kernel: int = 128
    stack_size: int = 8192
    heap_size: int = 1 << 30
    max_wait_threshold: int = 254
    max_queue_size: int = 1 << 16
    comch_max_message: int = 96
    comch_max_copy: int = 8192
    comch_copy_block: int = 128
    max_log_bytes: int = 16 << 20
    max_run_time: float = 12.0
    kill_time: float = 120.0
    clock_hz: float = 1.8e9
    timer_hz: float = 1e6
    cycles_per_instruction: float = 4.0
    activation_latency: float = 2e-6
    copy_latency: float = 2e-6
    copy_bandwidth: float = 1e9
    rpc_latency: float = 10e-3
    blocking_copy_bandwidth: float = 120e6

    def __post_init__(self) -> None:
        for field in fields(self):
            _check_number(field.name, getattr(self, field.name), whole=field.type == "int")
        if self.stack_size % 16:
            raise ArgumentValueError(f"stack_size must be a multiple of 16, not {self.stack_size}")


def _check_number(name: str, value: object, *, whole: bool) -> None:
    if isinstance(value, bool) or not isinstance(value, (int, float)):
        raise ArgumentTypeError(f"{name} must be a number, not {type(value).__name__}")
    if whole and not isinstance(value, int):
        raise ArgumentTypeError(f"{name} must be an integer, not {value!r}")
    if not 0 < value < math.inf:
        raise ArgumentValueError(f"{name} must be positive and finite, not {value!r}")
    if value > _CEILINGS.get(name, math.inf):
        raise ArgumentValueError(f"{name} can be {_CEILINGS[name]} at most on the fake")
