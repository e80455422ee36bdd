"""Skipping a loop gives exactly what running it does, and long waits cost next to nothing."""

from random import Random

import pytest

import doca_py as dp
from doca_py._fake.cpu import platform as hooks
from doca_py._program.rv64.clang import build_image
from tests.fake.cpu import loops

_KERNELS_PER_PROGRAM = 24


def build(sources, level):
    program = dp.Program.from_source(loops.PRELUDE + "".join(sources), cflags=[level, "-w"])
    return build_image(program)


def compare(image, name, argument, random, length):
    """Returns the number of instructions skipped while parked."""
    timer = rate, divisor = random.choice([(1, 450), (1, 37), (3, 200)])
    wraps_at = 1 << random.choice([0, 16, 31, 32, 40])
    age = max(
        random.choice([wraps_at // 4, wraps_at * divisor // rate]) - random.randrange(9000), 0
    )
    fine = random.random() < 0.3
    skipping, running = (
        loops.Run(image, name, argument, loops.Device(age, timer), fine=fine) for _ in range(2)
    )
    hart, flag_at, skipped = skipping.hart, random.randrange(1000, length - 10_000), 0
    while hart.retired < length:
        stop = hart.run(random.choice([500, 9000]))
        if stop is hooks.POLLING:
            before = hart.retired
            hart.poll.skip(random.randrange(20_000))
            skipped += hart.retired - before
        running.run_to(hart.retired)
        assert skipping.state() == running.state()
        if stop is hooks.RETURNED:
            assert hart.result == running.hart.result
            break
        if hart.retired > flag_at:
            skipping.set_flags()
            running.set_flags()
    assert skipping.coverage.lines() == running.coverage.lines()
    return skipped


@pytest.mark.parametrize("level", loops.LEVELS)
@pytest.mark.parametrize(
    ("generate", "length"), [(loops.random_kernel, 70_000), (loops.random_rare_kernel, 500_000)]
)
def test_random_loops_end_as_they_do_with_skipping_off(generate, length, level, scale):
    for seed in range(scale(1, 40)):
        random = Random(f"{seed} {level}")
        kernels = [generate(f"k{n}", random) for n in range(_KERNELS_PER_PROGRAM)]
        image, parked = build([source for source, _ in kernels], level), 0
        for n, (source, argument) in enumerate(kernels):
            try:
                choices = Random(f"{seed} {n} {level}")
                parked += compare(image, f"k{n}", argument, choices, length) > 0
            except AssertionError as error:
                raise AssertionError(f"seed {seed}: {source}") from error
        assert parked > _KERNELS_PER_PROGRAM // 3


def long_waits():
    for clock, ticks in [("TIME", 2_000_000), ("CYCLES", 2_000_000_000)]:
        for test in loops.CLOCK_TESTS:
            # A loop reads only one cycle in several, and so may miss an exact value for ever.
            if clock == "TIME" or not ("!=" in test or "16_t" in test or "> 40" in test):
                yield test, "a++; p[2]++;", clock, 30_000 if "16_t" in test else ticks
        yield "{C} - t < n", "if ({C} >= next) {{ next += n / 20000; a++; }}", clock, ticks
        yield "!p[0] && {C} - t < n", "NAP(TIME, 20);", clock, ticks
        yield "!event() && {C} - t < n", "NAP(CYCLES, 50000);", clock, ticks


def rare_waits():
    for rare_test in loops.RARE_TESTS:
        for flag, period in [("!p[0]", 16), ("!p[0]", 1000), ("!p[0]", 1024), ("!event()", 256)]:
            test = loops.rarely(rare_test, period, "{C} - t < n")
            yield f"{flag} && {test}", "", "TIME", 2_000_000
    yield "!p[0] && {C} - t < n", "if (++w == 1000) {{ w = 0; p[2]++; }}", "TIME", 2_000_000


@pytest.mark.parametrize("level", ["-O0", "-O2", "-Os"])
@pytest.mark.parametrize(
    ("generate", "fine"), [(long_waits, False), (rare_waits, False), (rare_waits, True)]
)
def test_seconds_of_waiting_take_few_instructions(generate, fine, level):
    waits = list(generate())
    sources = [
        loops.kernel(f"k{n}", test, body, clock=clock, ticks=ticks)
        for n, (test, body, clock, ticks) in enumerate(waits)
    ]
    image, costly = build(sources, level), []
    for n, (*what, ticks) in enumerate(waits):
        device = loops.Device(age=(1 << 30) + 123_456)
        hart = loops.Run(image, f"k{n}", ticks, device, fine=fine).hart
        for _ in range(100):
            if (stop := hart.run(5000)) is hooks.POLLING:
                hart.poll.skip(hart.poll.remaining)
            elif stop is hooks.RETURNED:
                assert hart.result < 2.2 * ticks, what
                break
        else:
            costly.append(what)
    assert costly == []
