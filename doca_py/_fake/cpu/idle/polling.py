"""A loop whose iterations are being skipped: how to advance it, and what would invalidate that."""

from __future__ import annotations

from collections.abc import Callable
from itertools import accumulate

from doca_py._fake.cpu.hart import Hart
from doca_py._fake.cpu.idle.expression import Unprovable
from doca_py._fake.cpu.idle.proof import Proof
from doca_py._fake.cpu.idle.stepper import Place, Repeat, Step, length_of, step, steps_in
from doca_py._fake.cpu.isa.abi import MASK
from doca_py._fake.cpu.memory.watchpoint import Watchpoint
from doca_py._fake.cpu.platform import Stop


class SkippedLoop:
    """A hart's progress through a proof. It implements `Poll`, which describes the attributes.

    Raises Unprovable if other harts could tell that the loop was not run.
    """

    def __init__(self, hart: Hart, proof: Proof) -> None:
        self.proof = proof
        self.idle = False
        self.iterations = self._item = 0  # how far it has come
        self._inner_steps = 0  # made in the inner loop at `_item`
        self._hart = hart
        self._stack_was_shared = hart.stack in hart.space.shared_stacks
        self._offsets = [0, *accumulate(map(length_of, proof.path))]
        self._seen = self._peek()
        self._added = dict.fromkeys(proof.sums, 0)
        self._watchpoints: list[Watchpoint] = []

        final = proof.states[len(proof.path)]
        stored = [cell for cell in proof.cells if cell in final]
        varying = [c for c in stored if c in proof.sums or final[c] != self._seen[c]]
        self._updated = {*varying, *(cell for cell in stored if not self._is_shared(cell))}
        self.writes = any(map(self._is_shared, varying))
        self.is_external = any(each.is_external for each in proof.steps)
        self.uses_shared_memory = any(self._is_shared(p) for s in proof.steps for p in s.places)
        self.is_private = not (self.is_external or self.uses_shared_memory)
        self._resting_items = self._find_resting_items()

        calls = [each.call for each in proof.steps if each.call is not None]
        objects = {id(what): what for call in calls for what, _ in call.reads if what is not None}
        self.objects: list[object] = list(objects.values())
        loads = [s for s in proof.steps if s.instruction.kind in ("load", "amo")]
        loads = [s for s in loads if not self._is_updated(s.places[0])]
        polled = [s for s in loads if self._is_shared(s.places[0])]
        has_test = any(each.instruction.kind == "branch" for each in proof.steps)
        if has_test and not (polled or objects or proof.counters):
            polled = loads  # a flag on its own stack
        self.reads = list(dict.fromkeys(each.places[0] for each in polled))
        sensing = polled or [s for s in proof.steps if s.instruction.kind == "csr"]
        self.pc = sensing[-1].instruction.pc if sensing else hart.pc

    @property
    def remaining(self) -> int | None:
        proof = self.proof
        return None if proof.is_endless else proof.count * proof.length - self._position()

    def changed(self) -> bool:
        is_shared = self._hart.stack in self._hart.space.shared_stacks
        return self._seen != self._peek() or is_shared != self._stack_was_shared

    def skip(self, instructions: int) -> None:
        proof = self.proof
        target = min(self._position() + instructions, proof.count * proof.length)
        iterations, offset = divmod(target, proof.length)
        item = max(item for item in self._resting_items if self._offsets[item] <= offset)
        if (iterations, item) <= (self.iterations, self._item):
            return
        # A store by someone else stands. And shared memory must not change after a stop flag has.
        now = self._peek()
        if all(now[c] == self._seen[c] for c in now if self.writes or c in self._updated):
            self._move_to(iterations, item)

    def revalidate(self) -> bool | Stop:
        """Whether the proof still holds. This runs the loop's calls and window accesses again."""
        hart, path = self._hart, self.proof.path
        if self.changed() or any(hart.counter(n) != was for n, was in self.proof.counters.items()):
            return False
        # A load from a window may come from a line that an earlier load fetched, so make two.
        due = [s.signature for s in self.proof.steps if s.is_external]
        due = [each for number, each in enumerate(due) if each not in due[:number]]
        due *= 2 if any(s.is_outside for s in self.proof.steps) else 1
        while due or self._item not in self._resting_items:
            if self.remaining == 0:
                return False
            item = path[self._item]
            steps = list(steps_in([item]))
            if isinstance(item, Repeat) and not any(each.signature in due for each in steps):
                self._move_to(self.iterations, self._item + 1)
            else:
                for expected in steps:
                    done = step(hart)
                    if isinstance(done, Stop):
                        return done
                    if done.signature != expected.signature:
                        return False
                    if done.signature in due:
                        due.remove(done.signature)
                self._inner_steps += len(steps)
                if self._inner_steps == length_of(item):
                    self._item, self._inner_steps = self._item + 1, 0
            if self._item == len(path):
                self.iterations, self._item = self.iterations + 1, 0
        self._seen = self._peek()
        return True

    def watch(self, on_access: Callable[[bool], None]) -> None:
        space, stack = self._hart.space, self._hart.stack
        cells = [c for c in self.proof.cells if self.writes or space.find(c[0]) is stack]
        for region in dict.fromkeys(space.find(address) for address, _ in cells):
            if region is not None:
                self._watchpoints.append(Watchpoint(region, self._updated, cells, on_access))
        for address, _ in self.reads:
            region = space.find(address)
            if region is not None and region.kind == "stack" and region is not stack:
                space.shared_stacks.add(region)

    def unwatch(self) -> None:
        while self._watchpoints:
            self._watchpoints.pop().remove()

    def _is_shared(self, place: Place) -> bool:
        stack = self._hart.stack
        return self._stack_was_shared or not stack.base <= place[0] < stack.end

    def _is_updated(self, place: Place) -> bool:
        return self._updated.issuperset(self.proof.parts.get(place, [place]))

    def _position(self) -> int:
        return self.iterations * self.proof.length + self._offsets[self._item] + self._inner_steps

    def _peek(self) -> dict[Place, int | None]:
        """Of a cell that others may add to, it only matters that it has not been freed."""
        peek, sums = self._hart.space.peek, self.proof.sums
        return {c: peek(c[0], 0 if c in sums else c[1]) for c in self.proof.cells}

    def _find_resting_items(self) -> list[int]:
        """The places in the path at which the hart may wait while others run."""
        proof = self.proof
        toggled = [cell for cell in proof.rewritten if self._is_shared(cell)]
        if not toggled:
            return [0, *(n for n, item in enumerate(proof.path) if isinstance(item, Repeat))]
        # Others would never see the values in between. That is harmless only for a lock that the
        # loop is about to take, and which is free.
        first = proof.path[0]
        is_taking = isinstance(first, Step) and first.instruction.kind == "amo"
        is_free = self._seen[toggled[0]] == 0 and toggled[0] not in self._updated
        if is_taking and is_free and toggled == proof.steps[0].places:
            return [0]
        raise Unprovable

    def _move_to(self, iterations: int, item: int) -> None:
        hart, proof = self._hart, self.proof
        values = {}
        if iterations > self.iterations:
            values = proof.values(iterations - 1, len(proof.path))
        if item:
            values.update(proof.values(iterations, item))
        for cell, value in values.items():
            if isinstance(cell, int):
                hart.x[cell] = value & MASK
            elif cell in self._updated:
                if cell in self._added:
                    total = value
                    value += (hart.space.peek(*cell) or 0) - self._added[cell]
                    self._added[cell] = total
                hart.space.poke(*cell, value)
        if (hits := hart.processor.hits) is not None:
            for number, each in enumerate(proof.path):
                runs = iterations + (number < item) - self.iterations - (number < self._item)
                if isinstance(each, Repeat):
                    stepped = self._inner_steps if number == self._item else 0
                    runs = runs * each.times - stepped // len(each.steps)
                for pc in (s.instruction.pc for s in steps_in([each]) if s.call is None):
                    hits[pc, pc + 4] += runs
        before = self._position()
        self.iterations, self._item, self._inner_steps = iterations, item, 0
        hart.deadline += self._position() - before
        hart.pc = hart.next_pc = next(steps_in(proof.path[item:])).instruction.pc
        self._seen.update({c: v for c, v in self._peek().items() if c in self._updated})
