from pathlib import Path

import pytest

import doca_py as dp
from doca_py._fake.cpu import platform as hooks
from doca_py._fake.cpu.translate.code import code_of
from doca_py._program.rv64.clang import build_image
from tests.fake.cpu.rig import new_hart

SOURCE = Path(__file__).with_name("polling.c")
PROGRAMS = {level: dp.Program(SOURCE, cflags=[level]) for level in ("-O2", "-O0")}


class Device(hooks.Platform):
    """One sync event, and a clock with one cycle for each instruction."""

    value = 0

    def call(self, name):
        hart = self.hart
        return self.get(hart) if name.endswith("_get") else self.add(hart)

    def get(self, hart):
        hart.no_effect(self)
        hart.store(hart.x[11], 8, self.value)

    def add(self, hart):
        self.value += 1


@pytest.fixture(params=[("-O2", False), ("-O2", True), ("-O0", False)], ids=str)
def start(request):
    level, fine = request.param

    def start(kernel):
        image = build_image(PROGRAMS[level])
        hart = new_hart(code_of(image), Device(), fine=fine)
        address = hart.space.allocate(32).base
        hart.fill(address, 0, 32)
        hart.start(image.functions[kernel], hart.actor, [address])
        return hart, address

    return start


def settle(hart):
    """Run, through any waits of under a million cycles, until it stops for something else."""
    for _ in range(2000):
        stop = hart.run(500, 50)
        if stop is hooks.POLLING and (hart.poll.remaining or 1e6) < 1e6:
            hart.poll.skip(hart.poll.remaining)
        elif stop is not hooks.PREEMPTED:
            break
    return stop


@pytest.mark.parametrize(
    "kernel",
    [
        "plain",
        "fenced",
        "counts_in_a_register",
        "counts_in_memory",
        "backs_off",
        "naps",
        "scans_four_flags",
        "through_a_function",
        "under_a_lock",
    ],
)
def test_a_loop_on_a_flag_rests_until_the_flag_changes(start, kernel):
    hart, flag = start(kernel)
    assert settle(hart) is hooks.POLLING
    assert (flag, 8) in hart.poll.reads
    assert (hart.poll.remaining, hart.poll.writes) == (None, kernel == "counts_in_memory")
    assert hart.run(500) is hooks.POLLING
    assert hart.poll.idle
    assert not hart.poll.changed()
    assert hart.load(flag + 16, 4) == 0, "it must not rest while it holds the lock"
    hart.store(flag, 8, 1)
    assert hart.poll.changed()
    assert settle(hart) is hooks.RETURNED


def test_a_loop_on_a_lock_rests_until_it_is_free(start):
    hart, address = start("for_a_lock")
    assert settle(hart) is hooks.POLLING
    assert hart.poll.reads == [(address + 16, 4)]
    hart.store(address + 16, 4, 0)
    assert hart.poll.changed()
    assert settle(hart) is hooks.RETURNED


def test_an_endless_loop_polls_nothing(start):
    hart, _ = start("for_ever")
    assert settle(hart) is hooks.POLLING
    assert hart.poll.reads == hart.poll.objects == []


def test_a_loop_on_a_library_call_names_its_object(start):
    hart, _ = start("asks_the_library")
    assert settle(hart) is hooks.POLLING
    assert hart.poll.objects == [hart.platform]
    hart.platform.value = 9
    assert (settle(hart), hart.result) == (hooks.RETURNED, 9)


@pytest.mark.parametrize("kernel", ["serves_events", "serves_flags"])
def test_a_server_rests_soon_after_each_request_however_large_its_budget(start, kernel):
    hart, flag = start(kernel)
    for request in range(1, 21):
        while hart.run(1_000_000) is not hooks.POLLING:
            assert hart.retired < 3000 + 500 * request
        hart.platform.value = request
        hart.store(flag, 8, request)


@pytest.mark.parametrize("kernel", ["gives_up", "gives_up_rarely"])
def test_a_loop_that_leaves_by_counting_is_not_polling(start, kernel):
    hart, _ = start(kernel)
    while (stop := hart.run(500, 50)) is hooks.PREEMPTED:
        pass
    assert stop is hooks.RETURNED


def test_naps_that_are_counted_each_take_their_time(start):
    hart, _ = start("naps_and_gives_up")
    assert settle(hart) is hooks.RETURNED
    assert 500_000 <= hart.result < 530_000


def test_a_loop_that_changes_something_is_not_polling(start):
    hart, _ = start("signals")
    assert all(hart.run(500) is hooks.PREEMPTED for _ in range(20))


@pytest.mark.parametrize("kernel", ["waits_a_second", "adds_up_a_second", "naps_for_a_second"])
def test_a_clock_loop_says_how_long_it_has_left(start, kernel):
    hart, _ = start(kernel)
    assert settle(hart) is hooks.POLLING
    hart.poll.skip(hart.poll.remaining)
    assert settle(hart) is hooks.RETURNED
    assert 1_000_000_000 <= hart.result < 1_001_000_000


def test_a_running_maximum_does_not_keep_a_clock_loop_from_being_skipped(start):
    hart, _ = start("finds_the_longest_gap")
    for _ in range(100):
        if (stop := hart.run(1000)) is hooks.POLLING:
            hart.poll.skip(hart.poll.remaining)
        elif stop is hooks.RETURNED:
            break
    assert (stop, hart.result) == (hooks.RETURNED, 1)
