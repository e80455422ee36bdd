"""What the processor asks of the device around it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Final, NamedTuple

from doca_py._fake.cpu.memory.trap import Trap

if TYPE_CHECKING:
    from doca_py._fake.cpu.hart import Hart
    from doca_py._fake.cpu.memory.region import Region


class Stop:
    """Why `Hart.run` returned. Compare with `is`."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __repr__(self) -> str:
        return self._name


RETURNED: Final = Stop("RETURNED")  # the entry function returned `hart.result`
PREEMPTED: Final = Stop("PREEMPTED")  # the budget is spent
POLLING: Final = Stop("POLLING")  # it spins; `hart.poll` says on what
TRAPPED: Final = Stop("TRAPPED")  # see `hart.trap`
# `Platform.call` may return one of the next three, and `run` then returns it too.
BLOCKED: Final = Stop("BLOCKED")  # the next `run` calls the same function again
YIELDED: Final = Stop("YIELDED")  # the call is over; the next `run` goes on after it
ENDED: Final = Stop("ENDED")  # the call never returns: the activation is over

# No access succeeds outside this range, neither in a region nor through a hook.
LOWEST_ADDRESS: Final = 1 << 16
HIGHEST_ADDRESS: Final = 3 << 62

CYCLE: Final = 0xC00
TIME: Final = 0xC01

# The bits of a fence's predecessor and successor sets.
FENCE_I: Final = 8
FENCE_O: Final = 4
FENCE_R: Final = 2
FENCE_W: Final = 1


class Counter(NamedTuple):
    """A counter that reads `(start + rate * hart.retired) // divisor`."""

    start: int
    rate: int
    divisor: int


class Platform:
    """What runs a hart. Subclass it. In any method, `hart.pc` is the instruction or call at work.

    A method may raise anything. A Trap ends `run` with TRAPPED; any other exception
    leaves `run`, with `hart.pc` and the registers fit for a backtrace. Only `call` may trust
    `hart.x` while it runs.
    """

    def call(self, hart: Hart, name: str) -> int | Stop | None:
        """Run an imported function, whose arguments are in `hart.x`.

        A number goes to a0, modulo 2**64. The ABI wants a 32-bit result sign-extended, even an
        unsigned one.
        """
        raise Trap("unsupported-instruction", detail=f"a call to {name}")

    def read_outside(self, hart: Hart, address: int, size: int) -> bytes:
        """Read from an address in no region: a window, a host pointer or a wild one.

        It serves load instructions (already known to be aligned) and reads in bulk alike.
        """
        raise hart.space.explain(address, size, "load")

    def write_outside(self, hart: Hart, address: int, data: bytes) -> None:
        """Write to an address in no region. An AMO there is a read and then a write."""
        raise hart.space.explain(address, len(data), "store")

    def region_outside(self, hart: Hart, address: int) -> Region | None:
        """Memory in no region that a counted loop may sweep, shown as a region."""
        return None

    def changed_atomically(self, address: int, op: str, old: int) -> None:
        """An AMO has changed memory in a region, which held `old` before."""

    def fence(self, hart: Hart, predecessors: int, successors: int) -> None:
        """A fence instruction, with its two sets of FENCE_ bits."""

    def counter(self, csr: int) -> Counter:
        """The CYCLE or TIME counter. It may change only between two runs of the hart."""
        return Counter(0, 1, 1)
