"""Every way of running code is held against Unicorn, on seeded random programs."""

from collections import Counter
from random import Random

import pytest
import unicorn
from unicorn import riscv_const

from doca_py._fake.cpu import platform as hooks
from doca_py._fake.cpu.coverage import Coverage
from doca_py._fake.cpu.hart import EXIT, Hart
from doca_py._fake.cpu.idle import stepper
from doca_py._fake.cpu.translate import sweep
from tests.fake.cpu import bit_manipulation, programs
from tests.fake.cpu.rig import (
    RET,
    TEXT,
    addi,
    branch,
    code_of_words,
    new_hart,
    pack,
    r_type,
    run_unwatched,
)

REGISTERS = [riscv_const.UC_RISCV_REG_X0 + number for number in range(32)]


def prepare(code, seed, **options):
    random, hart = Random(seed), new_hart(code, **options)
    data = hart.space.allocate(programs.DATA_SIZE)
    data.view(data.base, data.size)[:] = pack([programs.edgy(random) >> 32 for _ in range(1024)])
    hart.x[3:] = [programs.edgy(random) for _ in range(29)]
    hart.x[programs.BASE] = data.base + data.size // 2
    return hart, (data, hart.stack)


def state(hart, regions):
    return hart.x, [bytes(region.view(region.base, region.size)) for region in regions]


def oracle(words, hart, regions):
    """The registers and memory at the end, and how often each instruction ran."""
    emulator = unicorn.Uc(unicorn.UC_ARCH_RISCV, unicorn.UC_MODE_RISCV64)
    emulator.mem_map(TEXT, 0x10000)
    emulator.mem_map(EXIT & ~0xFFF, 0x1000)
    models = [bit_manipulation.model(word) for word in words]
    known = [addi(0, 0, 0) if model else word for word, model in zip(words, models, strict=True)]
    emulator.mem_write(TEXT, pack(known))
    for region, content in zip(regions, state(hart, regions)[1], strict=True):
        emulator.mem_map(region.base, region.size)
        emulator.mem_write(region.base, content)
    for register, value in zip(REGISTERS, hart.x, strict=True):
        emulator.reg_write(register, value)
    runs = Counter()

    def before(_, pc, *__):
        runs[pc] += 1
        if model := models[(pc - TEXT) // 4]:
            rd, *sources = (REGISTERS[words[(pc - TEXT) // 4] >> at & 31] for at in (7, 15, 20))
            if rd != REGISTERS[0]:
                emulator.reg_write(rd, model(*map(emulator.reg_read, sources)))

    emulator.hook_add(unicorn.UC_HOOK_CODE, before, begin=TEXT, end=TEXT + 4 * len(words))
    emulator.emu_start(TEXT, EXIT)
    memory = [bytes(emulator.mem_read(region.base, region.size)) for region in regions]
    return ([emulator.reg_read(register) for register in REGISTERS], memory), runs


def in_slices(hart, seed, run):
    """Run to the end with random budgets, and return where it stopped each time."""
    random, stops = Random(seed), []
    while True:
        budget, accesses = (random.choice((1, 3, 50, 400, 5000)) for _ in range(2))
        stop = run(hart, budget, accesses)
        stops.append((hart.next_pc, hart.pc, hart.retired, hart.accesses))
        if stop is not hooks.PREEMPTED:
            assert stop is hooks.RETURNED, hart.trap
            return stops


@pytest.mark.parametrize("make", [programs.arithmetic, programs.mixed, programs.counted])
def test_each_mode_ends_as_unicorn_does(make, scale):
    for seed in range(scale(60, 2000)):
        words = make(Random(seed))
        code = code_of_words(words)
        expected, runs = oracle(words, *prepare(code, seed))

        hart, regions = prepare(code, seed)
        assert run_unwatched(hart) is hooks.RETURNED, (seed, hart.trap)
        assert state(hart, regions) == expected, seed
        assert hart.retired == runs.total()

        hart, regions = prepare(code, seed)
        while not isinstance(stepper.step(hart), hooks.Stop):
            pass
        assert state(hart, regions) == expected, seed

        hart, regions = prepare(code, seed, fine=bool(seed % 2), coverage=Coverage())
        in_slices(hart, seed, type(hart).run if seed % 3 else run_unwatched)
        assert state(hart, regions) == expected, seed
        counted = Counter()
        for (start, end), count in hart.processor.hits.items():
            counted.update(dict.fromkeys(range(start, end, 4), count))
        assert counted == runs, seed


@pytest.mark.parametrize("make", [programs.arithmetic, programs.mixed, programs.counted])
def test_compiled_code_ends_as_unicorn_does_and_stops_where_python_does(make, compiled, scale):
    for seed in range(scale(8, 300)):
        words = make(Random(seed))
        code, fine = code_of_words(words), bool(seed % 2)
        expected, runs = oracle(words, *prepare(code, seed))
        for run in (run_unwatched, Hart.run):
            hart, regions = prepare(code, seed, fine=fine, jit=True)
            if run is run_unwatched:  # or Python would step through all of a straight program
                hart.processor.machine.allow(regions[0].base)
            stops = in_slices(hart, seed, run)
            assert state(hart, regions) == expected, seed
            assert hart.retired == runs.total()
            assert stops == in_slices(prepare(code, seed, fine=fine)[0], seed, run), seed
    assert compiled.instructions > 300


@pytest.mark.parametrize("fine", [False, True])
def test_hoisting_changes_neither_the_result_nor_where_a_hart_stops(fine, monkeypatch, scale):
    plans, plan = [], sweep.Loop.plan
    monkeypatch.setattr(sweep.Loop, "plan", lambda *a: plans.append(plan(*a)) or plans[-1])
    for seed in range(scale(30, 1000)):
        code = code_of_words(programs.counted(Random(-seed)))
        outcomes = []
        for hoist in (False, True):
            hart, regions = prepare(code, seed, fine=fine, hoist=hoist)
            outcomes.append((in_slices(hart, seed, run_unwatched), state(hart, regions)))
        assert outcomes[0] == outcomes[1], seed
    assert sum(plan is not None for plan in plans) > 8


def test_a_counted_loop_leaves_unsigned_what_it_only_reads_as_signed():
    below, divide = r_type(0x33, 14, 3, 0, 11, 0), r_type(0x33, 10, 4, 10, 11, 1)
    loop = [below, divide, addi(12, 12, -1), branch(1, 12, 0, -3)]
    hart = new_hart(code_of_words([*loop, RET]))
    hart.x[10:13] = [7, 2**64 - 1, 100]
    assert run_unwatched(hart) is hooks.RETURNED
    assert (hart.x[10], hart.x[14]) == (7, 1)  # 7 / (-1)**100, and 0 < 2**64 - 1
