"""Whatever the words are, a run ends in a Stop, and a trap names the exact instruction."""

from random import Random

import pytest

from doca_py._fake.cpu import platform as hooks
from doca_py._fake.cpu.coverage import Coverage
from doca_py._fake.cpu.idle import stepper
from doca_py._fake.cpu.memory.region import Region
from doca_py._fake.cpu.memory.trap import Trap
from tests.fake.cpu import programs
from tests.fake.cpu.rig import (
    RET,
    TEXT,
    addi,
    branch,
    code_of_words,
    i_type,
    jal,
    load,
    new_hart,
    r_type,
    run_unwatched,
    store,
)

A0, A1, A2 = 10, 11, 12
CONSTANTS = 0x1800_0000


def stepped(hart, limit=100_000):
    try:
        for _ in range(limit):
            if isinstance(stop := stepper.step(hart), hooks.Stop):
                return stop
    except Trap as trap:
        trap.pc, hart.trap = hart.pc, trap
        return hooks.TRAPPED
    return hooks.PREEMPTED


@pytest.fixture(params=[run_unwatched, stepped])
def run(request):
    return request.param


def trap_of(run, word, address_in):
    """Run `word` as the second instruction, with a0 taken from a 20-byte buffer."""
    hart = new_hart(code_of_words([addi(A1, 0, 5), word, addi(A1, 0, 6), RET]))
    hart.space.add(Region(CONSTANTS, 16, "constants"))
    hart.x[A0] = address_in(hart.space, hart.space.allocate(20)) % (1 << 64)
    assert run(hart) is hooks.TRAPPED
    assert (hart.trap.pc, hart.x[A1], hart.x[2]) == (TEXT + 4, 5, hart.stack.end)
    return hart.trap


def freed(space, region):
    space.free(region)
    return region.base


@pytest.mark.parametrize(
    ("word", "address_in", "kind", "size"),
    [
        (load(0, A2, A0, 20), lambda _, r: r.base, "out-of-bounds", 1),
        (load(3, A2, A0, 16), lambda _, r: r.base, "out-of-bounds", 8),
        (store(2, A2, A0, -4), lambda _, r: r.base, "out-of-bounds", 4),
        (load(2, 0, A0, 0), lambda *_: 0, "bad-address", 4),
        (load(2, A2, A0, 0), lambda _, r: r.base & 0xFFFF_FFFF, "bad-address", 4),
        (load(3, A2, A0, 0), lambda *_: -8, "bad-address", 8),
        (store(0, A2, A0, 3), freed, "use-after-free", 1),
        (load(1, A2, A0, 1), lambda _, r: r.base, "misaligned", 2),
        (r_type(0x2F, A2, 3, A0, A1, 0), lambda _, r: r.base + 4, "misaligned", 8),
        (store(2, A2, A0, 0), lambda *_: TEXT, "read-only", 4),
        (r_type(0x2F, A2, 2, A0, A1, 4), lambda *_: CONSTANTS, "read-only", 4),
        (load(3, A2, 2, 0), lambda *_: 0, "out-of-bounds", 8),
        (r_type(0x33, 2, 0, 2, A0, 0x20), lambda *_: 8208, "stack-overflow", 0),
        (r_type(0x33, 2, 0, 2, A0, 0x20), lambda *_: 1 << 40, "stack-overflow", 0),
        (i_type(0x67, 1, 0, A0, 0), lambda _, r: r.base, "bad-jump", 4),
        (i_type(0x67, 0, 0, A0, 2), lambda *_: TEXT, "bad-jump", 4),
        (jal(0, -100), lambda *_: 0, "bad-jump", 4),
        (0x0010_0073, lambda *_: 0, "breakpoint", 4),
        (0xC000_1073, lambda *_: 0, "trap", 4),
    ],
)
def test_each_kind_of_trap(run, word, address_in, kind, size):
    trap = trap_of(run, word, address_in)
    assert (trap.kind, trap.size) == (kind, size)


@pytest.mark.parametrize(
    ("word", "detail"),
    [
        (0x1005_262F, "compare-and-swap"),  # lr.w
        (0x18B5_362F, "compare-and-swap"),  # sc.d
        (0x0001_4501, "compressed"),
        (0x00B5_0553, "floating-point"),
        (0x0005_3507, "floating-point"),
        (0x0000_0073, "ecall"),
        (0x3000_2573, "CSR 0x300"),
        (0x20B5_2533, "unknown"),  # sh1add, of Zba
        (0, "zeros"),
    ],
)
def test_instructions_that_the_card_lacks(run, word, detail):
    trap = trap_of(run, word, lambda *_: 0)
    assert trap.kind == "unsupported-instruction"
    assert detail in trap.detail


def test_the_whole_stack_can_be_used(run):
    words = [addi(2, 2, -2048)] * 4 + [store(3, 1, 2, 0), load(3, A0, 2, 0), RET]
    hart = new_hart(code_of_words(words))
    assert run(hart) is hooks.RETURNED
    assert hart.result == hart.x[1]


@pytest.mark.parametrize("stride", [4, -4])
def test_a_counted_loop_faults_at_the_first_element_outside(stride):
    loop = [store(2, A1, A0, 0), addi(A0, A0, stride), addi(A1, A1, -1), branch(1, A1, 0, -3)]
    hart = new_hart(code_of_words([*loop, RET]))
    region = hart.space.allocate(4000)
    start = region.base if stride > 0 else region.end - 4
    hart.x[A0], hart.x[A1] = start, 2000
    assert run_unwatched(hart) is hooks.TRAPPED
    assert (hart.trap.pc, hart.trap.address, hart.retired) == (TEXT, start + 1000 * stride, 4000)
    assert hart.space.peek(start + 999 * stride, 4) == 1001


def test_a_site_forgets_a_region_that_was_freed():
    hart = new_hart(code_of_words([load(3, A1, A0, 0), jal(0, -1)]))
    region = hart.space.allocate(8)
    hart.x[A0] = region.base
    assert run_unwatched(hart, 20) is hooks.PREEMPTED
    hart.space.free(region)
    assert run_unwatched(hart, 20) is hooks.TRAPPED
    assert hart.trap.kind == "use-after-free"


def test_instructions_after_a_fault_are_not_counted():
    words = [addi(A1, 0, 1), load(3, A1, 0, 0), addi(A1, 0, 1), RET]
    hart = new_hart(code_of_words(words), coverage=Coverage())
    run_unwatched(hart)
    hits = hart.processor.hits.items()
    runs = [sum(n for (a, b), n in hits if a <= TEXT + 4 * index < b) for index in range(4)]
    assert runs == [1, 1, 0, 0]


def nested_ifs(depth):
    inner = [branch(0, A0, 0, 2 * (depth - level)) for level in range(depth)]
    return [word for test in inner for word in (test, addi(A1, A1, 1))], depth


def nested_loops(depth):
    ends = [branch(0, A0, 0, -2 * level - 1) for level in range(depth)]
    return [addi(A1, A1, 1)] * depth + ends, depth


def chain_of_jumps(length):
    return [jal(0, 1), addi(A1, A1, 1)] * length, length


def squarings(length):
    return [addi(A1, 0, 3)] + [r_type(0x33, A1, 0, A1, A1, 1)] * length, pow(3, 2**length, 2**64)


@pytest.mark.parametrize("shape", [nested_ifs, nested_loops, chain_of_jumps, squarings])
@pytest.mark.parametrize("size", [50, 120, 500])
def test_code_beyond_pythons_limits_on_nesting(shape, size):
    words, expected = shape(size)
    hart = new_hart(code_of_words([*words, RET]))
    hart.x[A0] = 1
    assert run_unwatched(hart) is hooks.RETURNED
    assert hart.x[A1] == expected


def test_random_words_and_wild_jumps_end_as_they_do_step_by_step(scale):
    for seed in range(scale(300, 20_000)):
        random = Random(seed)
        generator, words = programs.Generator(random), []
        for _ in range(random.randint(1, 30)):
            away, roll = random.randint(-12, 12), random.random()
            if roll < 0.3:
                test = (random.choice(programs.CONDITIONS), generator.source(), generator.source())
                words += [branch(*test, max(away, -len(words)))]
            elif roll < 0.36:
                words += [random.getrandbits(32) | random.choice((0, 3))]
            else:
                words += generator.arithmetic() if roll < 0.8 else generator.memory()
        if seed % 2:
            words[random.randrange(len(words))] ^= 1 << random.randrange(32)
        code, registers = code_of_words(words), [programs.edgy(random) for _ in range(28)]
        harts = [new_hart(code, fine=seed % 3 == 0) for _ in range(2)]
        for hart in harts:
            hart.x[3:] = [hart.space.allocate(256).base + 128, *registers]
            hart.x[2] -= 64
        stop = run_unwatched(harts[0], 300)
        assert stepped(harts[1], harts[0].retired + (stop is not hooks.PREEMPTED)) is stop, seed
        ends = [(h.trap and vars(h.trap) | {"region": None}, h.retired) for h in harts]
        assert ends[0] == ends[1], seed
