"""Finds out, now and then, whether a hart is only waiting, and for what."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from doca_py._fake.cpu.hart import FEW_LOOKS, Hart
from doca_py._fake.cpu.idle import spin
from doca_py._fake.cpu.idle.stepper import Step, step
from doca_py._fake.cpu.isa.abi import MASK, SP
from doca_py._fake.cpu.memory.space import AddressSpace
from doca_py._fake.cpu.platform import CYCLE, POLLING, PREEMPTED, Stop

# Stepping is a hundred times slower than running, so long probes are earned by long runs.
_INSTRUCTIONS_PER_STEP = 500
_LEAST_STEPS, _MOST_STEPS = 80, 2000
_LEAST_GAP, _MOST_GAP = 200, 1_000_000  # instructions between probes
_MOST_PASSES = 32  # over a place where probes have failed
_MAX_PLACES = 64  # that a loop may read
_MAX_STORES = 16  # distinct ones, in one probe
_MAX_RUN_OUT = 64
_LONGEST_NAP = 1_200_000  # nanoseconds
_MAX_NAPS = 4  # in one probe
_STEPS_PER_NAP = 150
_NAPS_AFTER_A_MISS = 64


class Poll:
    """A loop that cannot leave until something outside it changes.

    `reads` are the (address, size) that it polls, and `outside` says that some are in no region.
    `objects` are what its calls look at. `wait_ns` is the device time after which it leaves by
    itself, if any; `is_sleep` says that it waits for nothing else.
    `writes` says that it counts its turns where others can see. `idle` says that
    the whole run did nothing but go round as before.
    """

    def __init__(self, hart: Hart, turn: Sequence[Step], marks: Sequence[int]) -> None:
        self._space = space = hart.space
        shared = [(s, mark) for s, mark in zip(turn, marks, strict=True) if _is_shared(hart, s)]
        steady = [s for s, mark in shared if not mark]
        loads = [s for s in steady if s.instruction.kind != "store"]
        self.reads = list(dict.fromkeys((s.address, s.instruction.size) for s in loads))
        self.outside = any(space.find(address) is None for address, _ in self.reads)
        self.objects = list({id(o): o for s in turn for o in s.looks if o is not None}.values())
        self.tallies = {s.address for s, mark in shared if mark and s.instruction.kind != "load"}
        self.writes = bool(self.tallies)
        self.wait_ns = spin.time_to_leave(turn, marks, partial(hart.platform.counter, hart))
        self.is_sleep = self.wait_ns is not None and not self.reads and not self.objects
        sensing = loads or [s for s in turn if s.instruction.kind == "csr"]
        self.pc = sensing[-1].instruction.pc if sensing else hart.pc
        self.idle = False
        self.length = len(turn)
        self.effects = {(s.address, s.b, s.result) for s in steady}
        self._places = {(s.address, s.instruction.size) for s in steady}
        self._seen: list[int | None] = []

    def remember(self) -> None:
        self._seen = [self._space.peek(*place) for place in self._places]

    def changed(self) -> bool:
        """Whether the polled memory, windows aside, is no longer as the loop left it."""
        return self._seen != [self._space.peek(*place) for place in self._places]


def probe(hart: Hart) -> Stop | None:
    """Step the hart for a while. None means that it should run on."""
    previous, hart.poll = hart.poll, None
    place, misses = hart.next_pc, hart.processor.probe_misses
    passes, passed = misses.get(place, (0, 0))
    if previous is None and passed < passes:  # many harts often work in the same loop
        misses[place] = passes, passed + 1
        _try_again(hart, 5 * _LEAST_GAP)
        return None
    earned = min((hart.retired - hart.probed_at) // _INSTRUCTIONS_PER_STEP, _MOST_STEPS)
    hart.x[:] = [value & MASK for value in hart.x]
    limit = max(_LEAST_STEPS, earned, 5 * hart.poll_length)
    if previous is not None and previous.is_sleep:
        limit += _STEPS_PER_NAP
    stop = _Probe(hart, previous, limit).watch()
    waited, hart.probed_at = hart.retired - hart.probed_at, hart.retired
    if hart.poll is not None:
        misses.pop(place, None)
        hart.looks_made, hart.look_limit, hart.poll_length = 0, FEW_LOOKS, hart.poll.length
        return stop
    if previous is None:
        misses[place] = min(2 * passes + 1, _MOST_PASSES), 0
    _try_again(hart, min(4 * waited, _MOST_GAP) if previous is None else _LEAST_GAP)
    return stop or _run_to_an_entry(hart) or (None if hart.fuel > 0 else PREEMPTED)


def _try_again(hart: Hart, gap: int) -> None:
    hart.probe_at = hart.retired + gap
    if hart.poll_length:  # it has polled before, and should not spin out its whole budget first
        hart.cut_short(gap)


class _Probe:
    """Steps a hart until it has made two like turns of some loop, or is plainly at work."""

    def __init__(self, hart: Hart, previous: Poll | None, limit: int) -> None:
        self._trace: list[Step] = []
        self._hart = hart
        self._previous = previous
        self._limit = limit
        # Where in the trace each jump back, and each access to one address, has ended a turn.
        self._visits: dict[tuple[int, int, int], list[int]] = {}
        self._places: set[int] = set()
        self._stores: set[tuple[int, int]] = set()
        self._has_looked = previous is not None and not previous.is_sleep
        self._naps = 0

    def watch(self) -> Stop | None:
        hart = self._hart
        while self._is_hopeful():
            done = step(hart)
            if isinstance(done, Stop):
                return done
            self._trace.append(done)
            if done.instruction.kind == "call" and not done.looks:
                return None
            ends = self._note(done)
            if len(ends) not in (3, 4):
                continue
            turn = self._trace[ends[-2] :]
            marks = spin.variation(self._trace[ends[-3] : ends[-2]], turn)
            if marks is not None and not self._doze_through(poll := Poll(hart, turn, marks)):
                return self._park(poll, turn, marks)
        return None

    def _is_hopeful(self) -> bool:
        is_busy = len(self._places) > _MAX_PLACES or len(self._stores) > _MAX_STORES
        return len(self._trace) < self._limit and not is_busy

    def _note(self, done: Step) -> list[int]:
        """The ends of the turns so far, if this step can end one."""
        hart, instruction, address = self._hart, done.instruction, 0
        if _is_shared(hart, done):
            self._places.add(address := done.address)
            self._has_looked |= instruction.kind != "store"
            if instruction.kind != "load":
                self._stores.add((address, done.b))
        elif instruction.kind == "call" and any(what is not None for what in done.looks):
            self._has_looked, address = True, done.arguments[0] if done.arguments else 1
        elif hart.next_pc > instruction.pc or instruction.kind == "call":
            return []
        ends = self._visits.setdefault((instruction.pc, hart.x[SP], address), [])
        ends.append(len(self._trace))
        return ends

    def _doze_through(self, poll: Poll) -> bool:
        """Count a short sleep as run, for it may be the back-off of a loop that polls."""
        hart = self._hart
        if not poll.is_sleep or poll.wait_ns is None or poll.wait_ns > _LONGEST_NAP:
            return False
        if self._naps == _MAX_NAPS:  # it is no such loop, so let its next sleeps take their time
            hart.naps_to_take = _NAPS_AFTER_A_MISS
        if not self._has_looked or hart.naps_to_take:
            hart.naps_to_take = max(hart.naps_to_take - 1, 0)
            return False
        hart.fuel -= _instructions_in(hart, poll.wait_ns)
        self._naps += 1
        self._limit += _STEPS_PER_NAP
        self._visits = {key: ends for key, ends in self._visits.items() if key[2]}
        return True

    def _park(self, poll: Poll, turn: list[Step], marks: list[int]) -> Stop | None:
        hart, previous = self._hart, self._previous
        steps = _steps_to_rest(hart, turn, marks)
        if steps is None or _is_a_heartbeat(hart.space, poll):
            return None
        for expected in turn[:steps]:
            done = step(hart)
            if isinstance(done, Stop):
                return done
            if done.instruction != expected.instruction:
                return None
        poll.remember()
        if previous is not None and previous.effects == poll.effects:
            poll.idle = {s.instruction for s in self._trace} == {s.instruction for s in turn}
        if hart.processor.code.fetch(hart.next_pc) is not None:
            hart.pc = hart.next_pc
        hart.poll = poll
        return POLLING


def _is_a_heartbeat(space: AddressSpace, poll: Poll) -> bool:
    """Whether someone may be waiting for the loop's count to rise, so that it has to run."""
    for place in poll.reads:
        space.look_at_tallies(*place)
    if any(space.find(address) is None for address in poll.tallies):
        return True  # the host reads a window's memory unseen
    looked_at = [space.tallies.setdefault(address, False) for address in poll.tallies]
    return any(looked_at)


def _steps_to_rest(hart: Hart, turn: list[Step], marks: list[int]) -> int | None:
    """How far it is to a place in the loop where it holds nobody up, if there is one."""
    written: dict[int, set[int]] = {}
    for done, mark in zip(turn, marks, strict=True):
        if not mark and done.instruction.kind != "load" and _is_shared(hart, done):
            written.setdefault(done.address, set()).add(done.b)
    toggled = [address for address, values in written.items() if len(values) > 1]
    if not toggled:
        return 0
    # It takes a lock and lets go in each turn, so it must rest just ahead of taking it.
    taking = (
        index
        for index, (instruction, address, *_) in enumerate(turn)
        if instruction.kind == "amo" and instruction.rd and toggled == [address]
    )
    return next(taking, None)


def _instructions_in(hart: Hart, nanoseconds: int) -> int:
    """As many as take that long at least, going by how the cycle counter moves with them."""
    counter, sample = partial(hart.platform.counter, hart, CYCLE), 1 << 20
    now, then = counter(0), counter(nanoseconds)
    hart.fuel -= sample
    cycles = counter(0) - now
    hart.fuel += sample
    return (then - now) * sample // max(cycles, 1) + 1


def _run_to_an_entry(hart: Hart) -> Stop | None:
    """Stopping just anywhere would call for a new translation from there."""
    for _ in range(_MAX_RUN_OUT):
        if hart.next_pc in hart.processor.entries:
            break
        if isinstance(done := step(hart), Stop):
            return done
    return None


def _is_shared(hart: Hart, done: Step) -> bool:
    return bool(done.instruction.size) and not hart.stack.base <= done.address < hart.stack.end
