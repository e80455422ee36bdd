import tracemalloc
from random import Random

import pytest

from doca_py._fake.checks.shadow_map import ShadowMap
from doca_py._fake.cpu import platform as hooks
from doca_py._fake.cpu.memory.order import Actor, Ordering, SyncPoint
from doca_py._fake.cpu.memory.region import Region
from doca_py._fake.cpu.memory.space import AddressSpace
from doca_py._fake.cpu.memory.trap import Trap
from tests.fake.cpu.rig import RET, code_of_words, load, new_hart, run_unwatched, store

NOBODY = Actor("test")


def resident_bytes():
    with open("/proc/self/statm") as file:
        return int(file.read().split()[1]) * 4096


def test_a_huge_region_reads_as_junk_and_costs_only_what_is_touched():
    hart = new_hart(code_of_words([load(3, 11, 10, 0), store(3, 0, 10, 8), RET]))
    before = resident_bytes()
    region = hart.space.allocate(1 << 30)
    for offset in (0, 1 << 29, (1 << 30) - 16, 1 << 20):
        hart.start(hart.processor.code.image.segments[0].address, NOBODY, [region.base + offset])
        assert run_unwatched(hart) is hooks.RETURNED
        assert 0 not in hart.x[11].to_bytes(8, "little")
        assert hart.space.peek(region.base + offset + 8) == 0
    assert resident_bytes() - before < 32 << 20


def test_junk_never_overwrites_what_was_written():
    random, space = Random(0), AddressSpace()
    region, other = space.allocate(1_000_003), space.allocate(1_000_003)
    expected = bytearray(space.reading(other.base, other.size, NOBODY))
    for _ in range(12):
        start = random.randrange(region.size)
        size = min(random.choice((1, 70_000, 200_000)), region.size - start)
        expected[start : start + size] = data = random.randbytes(size)
        space.writing(region.base + start, size, NOBODY)[:] = data
    assert space.reading(region.base, region.size, NOBODY) == expected


def test_many_regions_are_each_found_and_freed_ones_are_forgotten():
    space = AddressSpace()
    regions = [space.allocate(1 + number % 100_000) for number in range(0, 700_000, 70)]
    for region in regions:
        assert space.find(region.base) is space.find(region.end - 1) is region
        assert space.find(region.end) is space.find(region.base - 1) is None
    for region in regions:
        space.free(region)
    assert space.find(regions[0].base) is None
    with pytest.raises(Trap, match="use-after-free"):
        space.reading(regions[-1].base, 1, NOBODY)


def test_a_string_is_read_no_further_than_its_end():
    hart = new_hart(code_of_words([RET]))
    region = hart.space.allocate(600)
    hart.write(region.base, b"x" * 599 + b"\0")
    assert hart.read_string(region.base, 1000) == b"x" * 599
    assert hart.read_string(region.base, 5) == b"xxxxx"
    hart.fill(region.base, 1, 600)
    with pytest.raises(Trap, match="out-of-bounds"):
        hart.read_string(region.base, 1000)


def test_a_shadow_map_agrees_with_a_plain_list():
    random, region = Random(1), Region(0x1008, 10_000, "heap")
    shadow, expected = ShadowMap(region, 0), [0] * region.size
    for _ in range(200):
        size, table = random.choice((1, 4, 8)), [random.randrange(3) for _ in range(3)]
        start, step = random.randrange(region.size // 8) * 8, size * random.choice((1, 1, 2, 700))
        offsets = range(start, region.size, step)[: random.choice((1, 9, 5000))]
        addresses = range(region.base + start, region.base + offsets[-1] + 1, step)
        shadow.update_each(addresses, size, table.__getitem__)
        for offset in offsets:
            expected[offset : offset + size] = [table[v] for v in expected[offset : offset + size]]
        runs = shadow.runs(region.base, region.size)
        assert [value for _, length, value in runs for _ in range(length)] == expected


def test_a_shadow_written_in_order_stays_small():
    region = Region(0, 1 << 30, "heap")
    tracemalloc.start()
    shadow = ShadowMap(region, False)
    for address in range(0, 1 << 17, 8):
        shadow.update(address, 8, lambda _: True)
    used = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert used < 1 << 16


def test_clocks_stay_short_when_each_actor_follows_the_last():
    ordering, point = Ordering(enabled=True), SyncPoint()
    for _ in range(1000):
        actor = ordering.begin("actor", [point])
        actor.stamp()
        actor.release(point)
        actor.end()
    assert len(point.clock) == 1


def test_an_actor_that_accesses_nothing_takes_no_room_in_a_clock():
    ordering, point = Ordering(enabled=True), SyncPoint()
    for actor in [ordering.begin("actor") for _ in range(10)]:
        actor.release(point)
    assert len(point.clock) == 0


def test_the_hosts_clock_stays_short_however_many_threads_its_rpcs_wake():
    ordering = Ordering(enabled=True)
    for _ in range(1000):
        call, notification = SyncPoint(), SyncPoint()
        ordering.host.release(call)
        rpc = ordering.begin("notify", [call], "rpc")
        rpc.stamp()
        rpc.release(notification)
        rpc.release(call)
        rpc.end()
        ordering.begin("woken", [notification], "thread")
        ordering.host.acquire(call)
    assert len(ordering.host.clock) == 2
