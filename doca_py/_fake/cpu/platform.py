"""The interface between a hart and the device around it."""

from __future__ import annotations

from array import array
from collections.abc import Callable
from typing import Final, NamedTuple, Protocol

from doca_py._fake.cpu.memory.region import Region
from doca_py._fake.cpu.memory.trap import Trap


class Stop(str):
    """Why `Hart.run` returned. Compare with `is`."""


RETURNED: Final = Stop("RETURNED")  # the entry function returned `hart.result`
PREEMPTED: Final = Stop("PREEMPTED")  # the budget is spent
POLLING: Final = Stop("POLLING")  # it is in a waiting loop; see `hart.poll`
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


class Loan(NamedTuple):
    """Part of a 4 KiB page of cached host memory, from the address `start`.

    Compiled code may fetch its 64-byte lines, and dirty them unless `stored` is empty.
    """

    start: int
    data: bytearray
    host: memoryview
    stored: bytearray  # 1 for each byte that awaits a write-back
    before: bytearray  # what the host had in a line when it became dirty
    lines: array[int]  # for 64 lines, who fetched each, then who dirtied each: 0, 1 or a new pc
    settle: Callable[[int], None]  # ends the loan, given the address of the last store or 0


class Poll(Protocol):
    """A waiting loop. The platform parks the hart, and calls `skip` as device time passes."""

    pc: int  # the load or counter read that it waits on
    reads: list[tuple[int, int]]  # the address and size of each place that it polls
    objects: list[object]  # what its library calls read
    uses_shared_memory: bool
    writes: bool  # it keeps changing shared memory
    is_external: bool  # it uses calls or windows, so only running it shows whether they changed
    is_private: bool  # it uses only its registers, its stack and the clock
    idle: bool  # the last run found nothing changed

    @property
    def remaining(self) -> int | None:
        """The instructions that can still be skipped, or None if the loop never ends by itself."""

    def changed(self) -> bool:
        """Whether memory, windows aside, is no longer as the loop left it."""

    def skip(self, instructions: int) -> None:
        """Put the hart in the state that running up to that many instructions would give."""

    def watch(self, on_access: Callable[[bool], None]) -> None:
        """Call back just before anyone else uses memory that `skip` keeps up to date.

        A store to the hart's own stack counts too. The argument says whether a kernel makes it.
        """

    def unwatch(self) -> None: ...


class Platform:
    """Whoever runs one hart. In any method, `hart.pc` is the present instruction or call.

    A method may raise anything. A Trap ends `run` with TRAPPED; any other exception
    leaves `run`, with `hart.pc` and the registers fit for a backtrace. Only `call` may trust
    `hart.x` while it runs.
    """

    __slots__ = ()

    def call(self, name: str) -> int | Stop | None:
        """Run an imported function, whose arguments are in `hart.x`.

        A number goes to a0, modulo 2**64. The ABI wants a 32-bit result sign-extended, even an
        unsigned one.
        """
        raise Trap("unsupported-instruction", detail=f"a call to {name}")

    def read_outside(self, address: int, size: int) -> bytes | None:
        """Read from an address in no region: a window, a host pointer or a wild one.

        It serves load instructions (already known to be aligned) and reads in bulk alike. None
        means that nothing is there.
        """
        return None

    def write_outside(self, address: int, data: bytes) -> bool:
        """Write to an address in no region, if anything is there. An AMO reads and then writes."""
        return False

    def region_outside(self, address: int) -> Region | None:
        """Memory in no region that a counted loop may sweep, shown as a region."""
        return None

    def lend(self, address: int) -> Loan | None:
        """The cached page around an address in no region, if using it needs no warning."""
        return None

    def made_atomic(self, address: int, op: str, old: int, new: int) -> None:
        """An AMO has replaced `old` by `new` in a region. Both are unsigned."""

    def allows_misaligned(self, address: int, size: int) -> bool:
        """Whether a load or store that is not naturally aligned goes ahead."""
        return False

    def begin_write_back(self, pc: int) -> bool:
        """A `fine` hart has come to a window write-back. True makes it pause and ask again."""
        return False

    def fence(self, predecessors: int, successors: int) -> None:
        """A fence instruction, with its two sets of FENCE_ bits."""

    def slices_ahead(self) -> tuple[int, int]:
        """The budget of the hart's next runs, and the count of retired instructions up to which
        each would follow the last with nothing in between. The hart may then just go on."""
        return 0, 0

    def began_slice(self, retired: int) -> None:
        """The hart has gone on as `slices_ahead` allowed. The last such run began at this count."""

    def counter(self, csr: int) -> Counter:
        """The CYCLE or TIME counter. It may change only between two runs of the hart."""
        return Counter(0, 1, 1)
