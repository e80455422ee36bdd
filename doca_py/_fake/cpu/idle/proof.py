"""Proves by induction for how many iterations a loop repeats a recorded path.

Each register and memory cell that the loop carries gets a guessed expression in the iteration
number k. The path is then executed on those expressions. Each branch, and each address, yields a
guard that it is as recorded. Each guess yields guards that it is right now, and that iteration k
leads to its value for k + 1. While all guards hold, the expressions are what running would give.
So a wrong guess or an outdated recording only makes the proof shorter.

The proof assumes that nobody else changes what the loop reads. `SkippedLoop` watches for that.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import pairwise

from doca_py._fake.cpu.hart import Hart
from doca_py._fake.cpu.idle.expression import (
    Expression,
    Index,
    Unprovable,
    bounds,
    count_not_negative,
    quotient,
    substitute,
    term,
    wrap,
)
from doca_py._fake.cpu.idle.operations import Operations
from doca_py._fake.cpu.idle.stepper import Place, Repeat, Step, length_of, steps_in
from doca_py._fake.cpu.isa.abi import A0, SP
from doca_py._fake.cpu.translate.access import amo_result

Cell = int | Place  # a register, or bytes that no store of the loop divides
State = dict[Cell, Expression]
Path = Sequence[Step | Repeat]

_HORIZON = 1 << 48  # instructions: a week of device time, which stands for "for ever"
_ROUNDS = 4  # of guessing
_COUNTER_TYPES = ((64, False), (32, True), (32, False), (16, False), (16, True), (8, False))


class Proof:
    """From the hart's present state, `path` is repeated `count` times. Raises Unprovable.

    `cells` is the memory that the loop touches. Of those, `sums` are only added to atomically, so
    their values here count from zero, and others may add to them too. `rewritten` cells are given
    more than one value in an iteration.
    """

    def __init__(self, hart: Hart, path: Path) -> None:
        self.path = path
        self.length = sum(map(length_of, path))
        self.steps = steps = list(steps_in(path))
        self.counters = {
            s.instruction.imm: hart.counter(s.instruction.imm)
            for s in steps
            if s.instruction.kind == "csr"
        }
        self.parts = _divide([s for s in steps if not s.is_outside])
        self.cells = list(dict.fromkeys(cell for parts in self.parts.values() for cell in parts))
        self.sums = self._only_added_to()
        if any(hart.space.peek(*cell) is None for cell in self.cells):
            raise Unprovable
        self._hart = hart
        self._index = Index(_HORIZON // self.length)
        iteration = _induct(self, path, self._present_value, hart.retired, self._index)
        self.rewritten = iteration.rewritten
        self.states = {**iteration.states, len(path): iteration.written}
        """What the iteration has written before each of some items of the path."""
        self.count = self._index.limit
        for guard in sorted(dict.fromkeys(iteration.guards), key=lambda g: not isinstance(g, int)):
            self.count = count_not_negative(guard, self._index, self.count)
        self.is_endless = self.count == self._index.limit

    def values(self, iteration: int, item: int) -> dict[Cell, int]:
        """One of the `states`, as numbers that are right modulo each cell's size."""
        return {
            cell: bounds(value, self._index, iteration, iteration)[0]
            for cell, value in self.states[item].items()
        }

    def _present_value(self, cell: Cell) -> int:
        if isinstance(cell, int):
            return self._hart.x[cell]
        return 0 if cell in self.sums else self._hart.space.peek(*cell) or 0

    def _only_added_to(self) -> set[Place]:
        if any(isinstance(item, Repeat) or item.is_external for item in self.path):
            return set()  # such a loop is partly run, which would add a second time
        added: set[Place] = set()
        used: set[Place] = set()
        for step in self.steps:
            instruction = step.instruction
            is_addition = (instruction.kind, instruction.op, instruction.rd) == ("amo", "add", 0)
            for place in step.places:
                parts = self.parts[place]
                (added if is_addition and len(parts) == 1 else used).update(parts)
        return added - used


def _divide(steps: list[Step]) -> dict[Place, list[Place]]:
    """The cells that cover each place, such that no two cells overlap.

    A load of the low bytes of a stored word leaves it whole, or a count in it would have no guess.
    """
    places = {place for step in steps for place in step.places}
    stored = {place for step in steps if step.instruction.kind != "load" for place in step.places}
    widest = dict(sorted(stored))
    covered = {p: p[1] if p in stored else max(p[1], widest.get(p[0], 0)) for p in sorted(places)}
    edges = {edge for (address, _), size in covered.items() for edge in (address, address + size)}
    parts = {}
    for (address, size), width in covered.items():
        cuts = [edge for edge in range(address, address + width + 1) if edge in edges]
        parts[address, size] = [(a, b - a) for a, b in pairwise(cuts) if a < address + size]
    return parts


def _induct(
    proof: Proof, path: Path, entry: Callable[[Cell], Expression], retired: Expression, index: Index
) -> _Iteration:
    """Iteration number `index` of a loop that is entered with those values, and all its guards."""
    k = term(index)
    retired += k * sum(map(length_of, path))
    guesses: State = {}
    for rounds_left in reversed(range(_ROUNDS)):
        iteration = _Iteration(proof, lambda c: guesses[c] if c in guesses else entry(c), retired)
        iteration.execute(path)
        errors, better = [], {}
        for cell, before in iteration.inputs.items():
            after = iteration.written.get(cell, before)
            if cell in iteration.written and (
                error := wrap(after - substitute(before, index, k + 1))
            ):
                errors.append(error)
                guess = _guess_counter(entry(cell), before, after, index)
                if guess is None and cell not in guesses:
                    guess = _guess_from_last(entry(cell), after, index)
                if guess is not None:
                    better[cell] = guess if isinstance(cell, int) else wrap(guess, 8 * cell[1])
        if not rounds_left or better.items() <= guesses.items():
            break
        guesses.update(better)
    iteration.guards += [-error for error in errors]
    for cell, guessed in guesses.items():
        iteration.require_equal(substitute(guessed, index, 0), entry(cell))
    return iteration


def _guess_counter(
    first: Expression, before: Expression, after: Expression, index: Index
) -> Expression | None:
    """For a cell to which each iteration adds a constant."""
    for bits, is_signed in _COUNTER_TYPES:
        step = wrap(after - before, bits, True)
        if isinstance(step, int) and not wrap(wrap(before + step, bits, is_signed) - after):
            return wrap(first + term(index) * step, bits, is_signed)
    return None


def _guess_from_last(first: Expression, after: Expression, index: Index) -> Expression | None:
    """For a cell that keeps the last reading of a clock, or adds up the intervals between them."""
    step = wrap(substitute(after, index, -1) - first, 64, True)
    last = term(index) - 1
    return substitute(after, index, last) + last * step if isinstance(step, int) else None


class _Iteration(Operations):
    """One pass along a path. `inputs` are the cells that it reads before it writes them."""

    def __init__(
        self, proof: Proof, entry: Callable[[Cell], Expression], retired: Expression
    ) -> None:
        super().__init__()
        self._proof = proof
        self._entry = entry
        self._retired = retired
        self._outside: dict[int, int] = {}
        self.inputs: State = {}
        self.written: State = {}
        self.rewritten: set[Place] = set()
        self.states: dict[int, State] = {}

    def execute(self, path: Path) -> None:
        offset = 0
        for number, item in enumerate(path):
            if isinstance(item, Repeat):
                self.states[number] = dict(self.written)
                self._repeat(item, offset)
                self.states[number + 1] = dict(self.written)
            else:
                result = self._step(item, offset)
                if item.instruction.rd == SP:
                    self.require_equal(result, item.result)
                if item.instruction.rd:
                    self.written[item.instruction.rd] = result
            offset += length_of(item)

    def _repeat(self, repeat: Repeat, offset: int) -> None:
        index = Index(repeat.times - 1)
        inner = _induct(self._proof, repeat.steps, self._read, self._retired + offset, index)
        self.guards += inner.guards
        self.rewritten |= inner.rewritten
        for cell, value in inner.written.items():
            if not isinstance(cell, int) and not isinstance(value, int):
                self.rewritten.add(cell)
            self._write(cell, substitute(value, index, index.limit))

    def _step(self, step: Step, offset: int) -> Expression:
        _, kind, _, _, rs1, rs2, imm, size = step.instruction
        a, b = self._read(rs1), self._read(max(rs2, 0))
        if kind == "alu":
            return self.arithmetic(step, a, b)
        if kind == "csr":
            start, rate, divisor = self._proof.counters[imm]
            return quotient((self._retired + offset) * rate + start, divisor)
        if kind == "branch":
            self.branch(step, a, b)
        elif step.call is not None:
            for register, value in enumerate(step.call.arguments, A0):
                self.require_equal(self._read(register), value)
            for address, data in step.call.stores:
                self._store((address, len(data)), int.from_bytes(data, "little"))
        elif size or kind == "jalr":
            self.require_equal(a, step.a)
            if step.is_outside:
                self._access_outside(step, b)
            elif size:
                return self._access(step, b)
        return step.result

    def _access_outside(self, step: Step, value: Expression) -> None:
        """The host reads a window's memory unseen, so what the loop stores there must not vary."""
        if step.instruction.kind != "load":
            self.require_equal(value, step.b)
            if self._outside.setdefault(step.address, step.b) != step.b:
                raise Unprovable

    def _access(self, step: Step, value: Expression) -> Expression:
        _, kind, op, _, _, _, _, size = step.instruction
        place = step.address, size
        if kind == "store":
            self._store(place, value)
            return 0
        old: Expression = 0
        for cell in self._proof.parts[place]:
            old += self._read(cell) * (1 << 8 * (cell[0] - step.address))
        if sum(cell[1] for cell in self._proof.parts[place]) > size:
            old = wrap(old, 8 * size)
        if kind == "amo" and op in ("add", "swap"):
            self._store(place, old + value if op == "add" else value)
        elif kind == "amo":
            self.require_equal(wrap(old, 8 * size, True), step.result)
            self.require_equal(value, step.b)
            self._store(place, amo_result(op, step.result, step.b, 8 * size))
        return wrap(old, 8 * size, True) if kind == "amo" or op == "signed" else old

    def _store(self, place: Place, value: Expression) -> None:
        for cell in self._proof.parts[place]:
            self._write(cell, wrap(quotient(value, 1 << 8 * (cell[0] - place[0])), 8 * cell[1]))

    def _read(self, cell: Cell) -> Expression:
        if cell in self.written:
            return self.written[cell]
        if cell not in self.inputs:
            self.inputs[cell] = self._entry(cell)
        return self.inputs[cell]

    def _write(self, cell: Cell, value: Expression) -> None:
        if not isinstance(cell, int) and self.written.get(cell, value) != value:
            self.rewritten.add(cell)
        self.written[cell] = value
