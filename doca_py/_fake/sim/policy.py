"""How kernels interleave and how long things take: always the same, or as a seed decides."""

from __future__ import annotations

from random import Random

from doca_py._fake.cpu.hart import UNLIMITED, Hart

_STALL = 1e-7
_LONG_STALL = 1e-5
_FIRST_ACCESSES = 24


class FixedSchedule:
    """Latencies are the profile's, and a kernel runs for its whole time slice."""

    def jitter(self, delay: float) -> float:
        """A short scheduling latency."""
        return delay

    def transfer_latency(self, delay: float) -> float:
        return delay

    def quantum(self, hart: Hart) -> int:
        """How many loads and stores a hart makes before another may run."""
        return UNLIMITED

    def stall(self, hart: Hart, *, has_posted: bool, host_busy: float) -> float:
        """How long a hart is held up after its quantum. The host is in a call for `host_busy`."""
        return 0.0


class RandomSchedule(FixedSchedule):
    """Each seed has its own, from lock-step to widely scattered.

    Some single-step the first accesses of each activation, since a short kernel has no others.
    Later quanta grow, so that a long kernel costs neither much wall time nor much device time.
    """

    def __init__(self, random: Random) -> None:
        self._random = random.random
        self._jitter_scale = random.choice((0.0, 0.002, 0.02, 0.02, 1.0, 1.0))
        self._single_steps_first_accesses = random.random() < 0.6

    def jitter(self, delay: float) -> float:
        return delay * (1 + self._jitter_scale * self._random())

    def transfer_latency(self, delay: float) -> float:
        return delay * (1 + 4 * self._random() ** 2)

    def quantum(self, hart: Hart) -> int:
        made = hart.accesses
        if self._single_steps_first_accesses and made < _FIRST_ACCESSES:
            return 1
        most = 16 + made if self._random() < 0.25 else 2 + made // 16
        return 1 + int(self._random() * most)

    def stall(self, hart: Hart, *, has_posted: bool, host_busy: float) -> float:
        # A race shows best if another thread starts just ahead of this one's store. Stalling a
        # kernel that posts would let its queue drain, and so hide an overflow.
        is_early = self._single_steps_first_accesses and hart.accesses <= _FIRST_ACCESSES
        if is_early and not has_posted and _is_about_to_store(hart) and self._random() < 0.75:
            return host_busy + _LONG_STALL * self._random()
        return _STALL * self._jitter_scale * self._random()


def _is_about_to_store(hart: Hart) -> bool:
    following = hart.processor.code.fetch(hart.next_pc)
    if following is None or following.kind != "store":
        return False
    return not hart.stack.base <= hart.x[following.rs1] <= hart.stack.end
