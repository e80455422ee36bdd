from random import Random

from doca_py._fake.cpu.memory.clock import Clock, join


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
