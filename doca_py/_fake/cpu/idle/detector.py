"""Steps a hart now and then, to find a loop that can be skipped.

Nothing here bears on results: it only chooses when to look, and which path to try to prove.
"""

from __future__ import annotations

from itertools import takewhile
from typing import TYPE_CHECKING

from doca_py._fake.cpu.hart import IDLE_CALL_LIMIT, Hart
from doca_py._fake.cpu.idle.stepper import Repeat, Step, length_of, step, steps_in
from doca_py._fake.cpu.isa.abi import MASK, RA
from doca_py._fake.cpu.platform import POLLING, PREEMPTED, Stop

if TYPE_CHECKING:
    from doca_py._fake.cpu.idle.polling import SkippedLoop

# Stepping is a hundred times slower than running, so only a long run earns a long recording.
_INSTRUCTIONS_PER_STEP = 500
_LEAST_STEPS, _SHORT_RECORDING, _MOST_STEPS = 80, 200, 5000
_LEAST_GAP, _MOST_GAP = 200, 1_000_000  # instructions between recordings, until it has run long
_LONG_WORK = 2 * _MOST_GAP
_MOST_PASSES = 32  # over an address at which recordings have found nothing
_MOST_PERIODS = 64  # earlier visits to an address that are tried as the start of an iteration
_MOST_FAILURES = 50  # proofs that come to nothing, in one recording
_MOST_ADDRESSES, _MOST_STORED_TO = 64, 8
_MOST_STEPS_TO_ENTRY = 64
_PROOF_COST = 10_000  # about as many instructions could be run in the time of one proof
_LEAST_COUNT, _LEAST_OUTER_COUNT = 4, 32  # iterations that are worth skipping
# An outer loop repeats exactly only once its inner waits are back in phase with the timer.
_MOST_INNER_LOOPS = 48
_MOST_OUTER_PROOFS = 32
_LONG_POLL = 4000  # iterations: about a time slice
_STEPS_PER_INNER_LOOP = 150
_LONGEST_INNER_LOOP = 1 << 20  # instructions


class Detector:
    """One activation's. The hart calls `probe` once it has retired `probe_at` instructions."""

    def __init__(self, hart: Hart, misses: dict[int, tuple[int, int]]) -> None:
        self._hart = hart
        self._misses = misses
        self._recording: _Recording | None = None
        self._loop: SkippedLoop | None = None
        self._probed_at = self._skipped_at = self._worked_at_long_recording = 0
        self._gap_due = 0  # to be run before the next recording
        self._last_length = 0  # of the last path that was parked

    def probe(self) -> Stop | None:
        """None means that the hart should run on."""
        hart, loop = self._hart, self._loop
        hart.x[:] = [value & MASK for value in hart.x]
        if loop is not None:
            self._skipped_at = hart.retired
            loop.idle = hart.poll is not None
            hart.poll = None
            if stop := self._resume(loop):
                return stop
        elif self._gap_due:
            return self._run_for(self._gap_due)
        elif self._recording is None and self._has_missed_here():
            return self._run_for(5 * _LEAST_GAP)
        return self._record()

    def _has_missed_here(self) -> bool:
        """Many harts often work in the same loop, and they need not all examine it."""
        if self._hart.retired - self._skipped_at > _LONG_WORK:
            return False  # its recordings are rare as it is
        passes, passed = self._misses.get(self._hart.next_pc, (0, 0))
        if passed < passes:
            self._misses[self._hart.next_pc] = passes, passed + 1
        return passed < passes

    def _record(self) -> Stop | None:
        hart = self._hart
        if self._recording is None:
            ran = hart.retired - self._probed_at
            steps = max(_LEAST_STEPS, self._earned_steps(ran), 5 * self._last_length)
            self._recording = _Recording(hart, min(steps, _MOST_STEPS), ran)
        recording = self._recording
        while (found := recording.find_loop()) is not None and not isinstance(found, Stop):
            self._loop = found
            # Others may have run during an inner loop, and changed what its calls had read.
            stop = self._resume(found) if recording.inner_loops else self._skip(found)
            if stop or self._recording is None:
                return stop or self._run_for(_LEAST_GAP)
        self._recording = None
        gap = _LEAST_GAP
        if recording.skipped < _PROOF_COST * max(recording.inner_loops, 1):
            # A recording costs as much as millions of instructions of compiled code.
            most = max(_MOST_GAP, (hart.retired - self._skipped_at) // 2)
            gap = min(max(4 * recording.ran, _PROOF_COST * recording.inner_loops), most)
            passes, _ = self._misses.get(recording.start, (0, 0))
            self._misses[recording.start] = min(2 * passes + 1, _MOST_PASSES), 0
        self._probed_at = hart.retired
        return self._run_for(gap, found, step_to_entry=True)

    def _earned_steps(self, ran: int) -> int:
        """A hart that has long been at work gets a long recording only now and then."""
        worked = self._hart.retired - self._skipped_at
        if _LONG_WORK < worked < 4 * self._worked_at_long_recording:
            return min(ran // _INSTRUCTIONS_PER_STEP, _SHORT_RECORDING)
        self._worked_at_long_recording = worked
        return ran // _INSTRUCTIONS_PER_STEP

    def _resume(self, loop: SkippedLoop) -> Stop | None:
        holds = loop.remaining == 0 or loop.revalidate()
        if holds is True:
            return self._skip(loop)
        self._loop = self._recording = None
        self._probed_at = self._hart.retired
        # Harts that update one counter would end each other's proofs over and over.
        self._gap_due = 4 * _PROOF_COST if loop.writes else _LEAST_GAP
        return holds or PREEMPTED

    def _skip(self, loop: SkippedLoop) -> Stop | None:
        """Skip within the budget, or have the platform do so as time passes."""
        hart, remaining = self._hart, loop.remaining
        if remaining != 0:
            fits = remaining is not None and remaining <= hart.budget and loop.is_private
            if _is_waiting(loop) and not fits:
                self._misses.pop(hart.next_pc, None)
                self._last_length = len(loop.proof.path)
                hart.idle_calls, hart.idle_call_limit = 0, IDLE_CALL_LIMIT
                hart.pc, hart.poll = hart.next_pc, loop
                return POLLING
            before = hart.retired
            loop.skip(max(hart.budget, loop.proof.length))
            hart.cut_short(hart.budget - (hart.retired - before))
            if loop.remaining:
                return PREEMPTED
        self._loop = None
        if self._recording is not None and not self._recording.add_inner_loop(loop):
            self._recording, self._probed_at = None, hart.retired
        return None

    def _run_for(
        self, gap: int, stop: Stop | None = None, step_to_entry: bool = False
    ) -> Stop | None:
        hart = self._hart
        self._gap_due, hart.probe_at = 0, hart.retired + gap
        if self._last_length:  # it is likely to wait again, and should not spin out its budget
            hart.cut_short(gap)
        if step_to_entry and not stop:
            stop = _step_to_entry(hart)
        return stop or (None if hart.budget > 0 else PREEMPTED)


def _step_to_entry(hart: Hart) -> Stop | None:
    """Step to where a run could have ended, since going on from elsewhere needs a new translation.

    What has been translated so far must play no part, or it would change where the hart stops.
    """
    for _ in range(_MOST_STEPS_TO_ENTRY):
        instruction = hart.processor.code.fetch(hart.next_pc)
        if instruction is None or (hart.processor.fine and instruction.is_shared_access):
            break
        if isinstance(done := step(hart), Stop):
            return done
        if hart.next_pc <= instruction.pc or not instruction.successors:
            break
    return None


def _is_waiting(loop: SkippedLoop) -> bool:
    """Whether it waits for others or for the clock. If not, it ends by counting."""
    return loop.proof.is_endless or bool(loop.proof.counters)


def _must_interleave(hart: Hart, loop: SkippedLoop) -> bool:
    """A seed is meant to interleave the accesses of harts that are at work.

    Its quanta grow with the accesses made, so in the end one may hold a whole counted poll.
    """
    if loop.is_private or not hart.processor.fine:
        return False
    return loop.writes or hart.accesses < min(loop.proof.count, _LONG_POLL)


def _ends_by_clock(inner: Repeat, after: list[Step | Repeat]) -> bool:
    """Whether the branch by which the hart left an inner loop depends on a counter."""
    pairs = zip(inner.steps, steps_in(after), strict=False)
    last_pass = takewhile(lambda pair: pair[0].instruction == pair[1].instruction, pairs)
    timed: dict[int, bool] = {}  # by register or address
    is_timed = False
    for each in (*inner.steps, *(each for each, _ in last_pass)):
        _, kind, _, rd, rs1, rs2, _, _ = each.instruction
        sources = (each.address,) if kind == "load" else (rs1, rs2)
        is_timed = kind == "csr" or any(timed.get(source) for source in sources if source)
        timed[each.address if kind == "store" else rd] = is_timed
    return is_timed


class _Recording:
    """The steps that a hart has made since `start`, and the inner loops skipped among them."""

    def __init__(self, hart: Hart, steps: int, ran: int) -> None:
        self.start = hart.next_pc
        self.ran = ran  # instructions since the recording before
        self.inner_loops = self.skipped = 0
        self._hart = hart
        self._steps_left = steps
        self._outer_proofs_left = _MOST_OUTER_PROOFS
        self._failures = 0
        self._items: list[Step | Repeat] = []
        self._signatures: list[object] = []
        self._addresses: set[int] = set()
        self._stored_to: set[int] = set()
        self._visits: dict[int, list[int]] = {}
        self._retry_at: dict[tuple[int, int], int] = {}

    def find_loop(self) -> SkippedLoop | Stop | None:
        hart = self._hart
        while self._steps_left > 0:
            self._steps_left -= 1
            done = step(hart)
            if isinstance(done, Stop):
                return done
            if self._is_work(done):
                break
            self._add(done)
            if self._can_start_iteration(done) and (loop := self._try_periods()):
                return loop
        return None

    def add_inner_loop(self, loop: SkippedLoop) -> bool:
        """Note a loop that has been skipped to its end, if it can be part of an outer one."""
        proof = loop.proof
        self.inner_loops += 1
        self.skipped += proof.count * proof.length
        is_simple = len(proof.path) == proof.length and not loop.writes
        if not is_simple or proof.count * proof.length > _LONGEST_INNER_LOOP:
            return False
        self._add(Repeat(tuple(steps_in(proof.path)), proof.count))
        if self.inner_loops <= _MOST_INNER_LOOPS:
            self._steps_left = max(self._steps_left, _STEPS_PER_INNER_LOOP)
        else:
            self._steps_left = 0
        return True

    def _is_work(self, done: Step) -> bool:
        """Whether the hart has called something with an effect, or is walking through memory."""
        if done.call is not None:
            return not done.call.reads
        stack = self._hart.stack
        if done.address and not stack.base <= done.address < stack.end:
            self._addresses.add(done.address)
            if done.instruction.kind != "load":
                self._stored_to.add(done.address)
        return len(self._addresses) > _MOST_ADDRESSES or len(self._stored_to) > _MOST_STORED_TO

    def _add(self, item: Step | Repeat) -> None:
        self._items.append(item)
        self._signatures.append(item.signature)

    def _can_start_iteration(self, done: Step) -> bool:
        """After a jump back, or ahead of an atomic operation, which may take a lock."""
        hart, last = self._hart, done.instruction
        following = hart.processor.code.fetch(hart.next_pc)
        if following is None:
            return False
        is_call_or_return = last.rd or done.call or (last.kind, last.rs1) == ("jalr", RA)
        return following.kind == "amo" or (hart.next_pc <= last.pc and not is_call_or_return)

    def _try_periods(self) -> SkippedLoop | None:
        """Try to prove the shortest path that has now been taken twice in a row."""
        hart, seen, end = self._hart, self._signatures, len(self._items)
        visits = self._visits.setdefault(hart.next_pc, [])
        periods = [end - visit for visit in reversed(visits[-_MOST_PERIODS:])]
        visits.append(end)
        for period in periods:
            if 2 * period > end or self._retry_at.get((hart.next_pc, period), 0) > end:
                continue
            if seen[-period:] == seen[-2 * period : -period] and self._may_repeat(period):
                return self._prove(period)
        return None

    def _may_repeat(self, period: int) -> bool:
        """Proofs of outer loops are costly, so they are rationed, and tried only when in phase."""
        path = self._items[-period:]
        inner = [(item, n) for n, item in enumerate(path) if isinstance(item, Repeat)]
        if not inner:
            return True
        timed = [item for item, n in inner if _ends_by_clock(item, path[n + 1 :] + path[:n])]
        reads = {s.instruction.imm for s in steps_in(timed) if s.instruction.kind == "csr"}
        counters, length = map(self._hart.counter, reads), sum(map(length_of, path))
        if not self._outer_proofs_left or any(length * c.rate % c.divisor for c in counters):
            return False
        self._outer_proofs_left -= 1
        return True

    def _prove(self, period: int) -> SkippedLoop | None:
        # These are slow to import, and a kernel that only computes never gets here.
        from doca_py._fake.cpu.idle.expression import Unprovable
        from doca_py._fake.cpu.idle.polling import SkippedLoop
        from doca_py._fake.cpu.idle.proof import Proof

        hart, count = self._hart, 0
        try:
            proof = Proof(hart, self._items[-period:])
            count = proof.count
            if count >= (_LEAST_COUNT if proof.length == period else _LEAST_OUTER_COUNT):
                loop = SkippedLoop(hart, proof)
                if _is_waiting(loop) or not _must_interleave(hart, loop):
                    return loop
                self._steps_left = 0
        except Unprovable:
            count = 0
            self._outer_proofs_left //= 8  # another period is unlikely to fare better
        self._retry_at[hart.next_pc, period] = len(self._items) + (count + 2) * period
        self._steps_left -= min(period, _LEAST_STEPS // 4) + _LEAST_STEPS // 8
        self._failures += not self.inner_loops
        if self._failures >= _MOST_FAILURES:
            self._steps_left = 0
        return None
