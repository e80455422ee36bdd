"""Under a seed, the debugger's processor schedules as the plain one does, whatever it steps."""

import warnings
from functools import partial

import numpy as np
import pytest

import doca_py as dp
from doca_py._fake.debug.processor import ObservedProcessor
from tests.fake.debug.host import OPTIMISED, PLAIN


class Observer:
    """Follows every `nth` instruction, and stands where the gdb server does."""

    edits = 0

    def __init__(self, nth):
        self._nth, self.seen = nth, 0

    def processor_type(self, process):
        return partial(ObservedProcessor, self)

    def follows(self, hart, code):
        return frozenset(pc for pc in code if pc // 4 % self._nth == 0)

    def before(self, hart):
        self.seen += 1

    def after(self, hart, was_call):
        pass


def outcome(program, seed, checks, observer):
    with warnings.catch_warnings(), dp.open("fake", seed=seed, checks=checks, coverage=True) as d:
        warnings.simplefilter("ignore", dp.DpaWarning)
        card = d._runtime.card
        card.debugger = observer
        ctx, host = d.context(program), dp.host_array(32, np.uint64)
        words, mmap = ctx.to_device(np.zeros(5, np.uint64)), ctx.mmap(host)
        ctx.launch("race", words, threads=3).result()
        ctx.launch("scatter", mmap, mmap.address, ctx.alloc(64), threads=3).result()
        ctx.rpc("count", 300)
        findings = [(each.code, each.line, each.count) for each in d.findings]
        counts = d.debug.hotspots(), d.debug.stack_use()
        return words.read(), host.tolist(), findings, counts, d.clock(), card.random.random()


@pytest.mark.parametrize(("program", "checks"), [(PLAIN, "default"), (OPTIMISED, "all")])
def test_results_times_counts_and_random_draws_are_the_same(program, checks, scale):
    for seed in range(scale(2, 40)):
        expected = outcome(program, seed, checks, None)
        for observer in (Observer(1), Observer(11 + seed)):
            assert outcome(program, seed, checks, observer) == expected
            assert observer.seen > 100
