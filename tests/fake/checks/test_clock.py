from random import Random

from doca_py._fake.cpu.memory.clock import _MERGES, Clock, join


def test_clocks_agree_with_dictionaries():
    random = Random(0)
    slots = [*range(40), *random.sample(range(100_000), 60)]
    clocks = [(Clock(), {}) for _ in range(6)]
    for _ in range(1500):
        index = random.randrange(len(clocks))
        (clock, plain), (other, other_plain) = clocks[index], random.choice(clocks)
        action = random.random()
        if action < 0.5:
            slot = random.choice(slots)
            epoch = plain.get(slot, 0) + random.choice((1, 300))
            clocks[index] = clock.with_entry(slot, epoch), plain | {slot: epoch}
        elif action < 0.95:
            join(clock, other)
            plain.update({slot: max(at, plain.get(slot, 0)) for slot, at in other_plain.items()})
        else:
            clocks[index] = other.copy(), other_plain.copy()
        for clock, plain in (clocks[index], random.choice(clocks)):
            assert [clock[slot] for slot in slots] == [plain.get(slot, 0) for slot in slots]


def test_a_join_costs_little_however_large_the_clocks_are():
    """The two differ in every entry, and each step changes one."""
    older, newer = Clock(), Clock()
    for slot in range(20_000):
        older, newer = older.with_entry(slot, 1), newer.with_entry(slot, 2)
    join(older.copy(), newer)
    before = sum(merge.cache_info().misses for merge in _MERGES)
    for slot in range(20_000, 20_100):
        older, newer = older.with_entry(slot, 1), newer.with_entry(slot, 2)
        join(both := older.copy(), newer)
        assert (both[0], both[slot]) == (2, 2)
    assert sum(merge.cache_info().misses for merge in _MERGES) - before < 100 * 10
