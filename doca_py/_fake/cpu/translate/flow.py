"""The control flow of one unit: the instructions that are translated into one Python function."""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Callable

from doca_py._fake.cpu.isa.decode import Instruction

ALL_REGISTERS = (1 << 32) - 2

_MAX_LOOP_DEPTH = 8  # Python allows 20 nested blocks


class Flow:
    """What can be reached from `entry` without a call, up to `limit` instructions.

    `labels` are the places that control reaches in more than one way, where the unit can also be
    entered. With `fine`, so is each access to shared memory.
    """

    def __init__(
        self, fetch: Callable[[int], Instruction | None], entry: int, limit: int, fine: bool
    ) -> None:
        self.instructions: dict[int, Instruction] = {}
        waiting = deque([entry])
        while waiting and len(self.instructions) < limit:
            pc = waiting.popleft()
            if pc not in self.instructions and (instruction := fetch(pc)) is not None:
                self.instructions[pc] = instruction
                for successor in instruction.successors:  # straight on first, then the nearest
                    (waiting.appendleft if successor == pc + 4 else waiting.append)(successor)
        edges = [(pc, to) for pc, i in self.instructions.items() for to in i.successors]
        arrivals = Counter(to for _, to in edges)
        self.loop_heads = {to for pc, to in edges if to <= pc}
        self.labels = {entry} | {
            pc
            for pc, instruction in self.instructions.items()
            if arrivals[pc] > 1
            or pc in self.loop_heads
            or (fine and (instruction.is_shared_access or instruction.is_window_write_back))
        }
        self.live = liveness(self.instructions)

    def block(self, pc: int) -> list[Instruction]:
        """The instructions that always run together, from `pc` on."""
        block = [self.instructions[pc]]
        while block[-1].kind not in ("branch", "jal", "jalr", "trap"):
            pc += 4
            if pc in self.labels or pc not in self.instructions:
                break
            block.append(self.instructions[pc])
        return block

    def straight_loop(self, head: int) -> list[Instruction] | None:
        """The loop at `head`, if it is plain arithmetic and memory down to one branch back.

        It may hold other branches, such as a test of an index. They count as not taken.
        """
        body: list[Instruction] = []
        while (instruction := self.instructions.get(head + 4 * len(body))) is not None:
            body.append(instruction)
            if instruction.kind == "branch" and instruction.imm == head:
                return body
            if instruction.kind not in ("alu", "load", "store", "branch") or instruction.rd == 2:
                break
        return None


def liveness(instructions: dict[int, Instruction]) -> dict[int, int]:
    """The registers whose values matter before each instruction. Outside the unit, all do."""
    live = dict.fromkeys(instructions, 0)
    backwards = [
        (pc, i.reads, ~i.writes, i.successors or (-1,))
        for pc, i in sorted(instructions.items(), reverse=True)
    ]
    changed = True
    while changed:
        changed = False
        for pc, reads, kept, successors in backwards:
            after = 0
            for successor in successors:
                after |= live.get(successor, ALL_REGISTERS)
            if (before := after & kept | reads) != live[pc]:
                live[pc], changed = before, True
    return live


def nest_loops(jumps_back: set[tuple[int, int]]) -> list[tuple[int, int]]:
    """Ranges of labels, nested or apart, such that each (target, source) lies within one.

    Outer ranges come before those inside them.
    """
    loops: set[tuple[int, int]] = set()
    for first, last in sorted(jumps_back, key=lambda jump: (jump[1] - jump[0], jump)):
        while crossed := {
            (a, b) for a, b in loops if a < first <= b < last or first < a <= last < b
        }:
            first, last = min(first, min(crossed)[0]), max(last, *(b for _, b in crossed))
        loops.add((first, last))
    shallow = [
        (first, last)
        for first, last in loops
        if sum(a <= first and last <= b for a, b in loops) <= _MAX_LOOP_DEPTH
    ]
    return sorted(shallow, key=lambda loop: (loop[0], -loop[1]))
