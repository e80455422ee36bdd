"""What a seed decides about the pace of kernels."""

from __future__ import annotations

from random import Random
from typing import TYPE_CHECKING

from doca_py._fake.cpu.platform import PREEMPTED, Stop

if TYPE_CHECKING:
    from doca_py._fake.cpu.hart import Hart

_STALL = 1e-7
_LONG_STALL = 1e-5  # long enough for the host to start another thread meanwhile
_OPENING = 24  # loads and stores
_LOADS_AHEAD = 4


class Temper:
    """Each seed has its own, from lock-step to widely scattered.

    A fussy one looks hard at the opening of each activation, since a short kernel has nothing
    else. Later turns grow, so that a long kernel costs neither much time nor much modelled time.
    """

    def __init__(self, random: Random) -> None:
        self._random = random.random
        self._scatter = random.choice((0.0, 0.002, 0.02, 0.02, 1.0, 1.0))
        self._is_fussy = random.random() < 0.6

    def jitter(self, delay: float) -> float:
        return delay * (1 + self._scatter * self._random())

    def turn(self, hart: Hart) -> int:
        """How many loads and stores a hart makes before another may run."""
        made = hart.accesses
        if self._is_fussy and made < _OPENING:
            return 1
        most = 16 + made if self._random() < 0.25 else 2 + made // 16
        return 1 + int(self._random() * most)

    def stall(self, hart: Hart) -> float:
        """How long it is held up after that. Ahead of a store is where others can do harm."""
        # Holding up one that posts would let its queue drain, and so hide an overflow.
        is_watched = self._is_fussy and hart.accesses <= _OPENING and not hart.platform.has_posted
        if is_watched and _is_about_to_store(hart) and self._random() < 0.75:
            return _LONG_STALL * self._random()
        return _STALL * self._scatter * self._random()


def outrun_the_host(hart: Hart, stop: Stop, budget: int) -> Stop:
    """Make the loads that follow a signal, as no host could answer it sooner than they come.

    Otherwise many seeds would hide a loop that polls a window and never invalidates it.
    """
    for _ in range(_LOADS_AHEAD):
        following = hart.processor.code.fetch(hart.next_pc)
        if stop is not PREEMPTED or following is None or following.kind != "load":
            break
        stop = hart.run(budget, 1)
    return stop


def _is_about_to_store(hart: Hart) -> bool:
    following = hart.processor.code.fetch(hart.next_pc)
    if following is None or following.kind != "store":
        return False
    return not hart.stack.base <= hart.x[following.rs1] <= hart.stack.end
